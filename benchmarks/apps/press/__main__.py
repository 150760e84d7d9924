"""python -m press PORT PASSWORD: makes press.db in the current folder, and serves the admin."""

import sys

import django
from django.conf import settings
from django.core.management import call_command

CONTEXT = ["template.context_processors.request", "contrib.auth.context_processors.auth"]
CONTEXT += ["contrib.messages.context_processors.messages"]
APPS = ["admin", "auth", "contenttypes", "sessions", "messages", "staticfiles"]

settings.configure(
    SECRET_KEY="benchmark-only",
    ALLOWED_HOSTS=["127.0.0.1"],
    ROOT_URLCONF="press.urls",
    STATIC_URL="/static/",
    DEFAULT_AUTO_FIELD="django.db.models.AutoField",
    DATABASES={"default": {"ENGINE": "django.db.backends.sqlite3", "NAME": "press.db"}},
    PASSWORD_HASHERS=["django.contrib.auth.hashers.MD5PasswordHasher"],
    INSTALLED_APPS=[*(f"django.contrib.{app}" for app in APPS), "press"],
    MIDDLEWARE=[
        "django.contrib.sessions.middleware.SessionMiddleware",
        "django.middleware.csrf.CsrfViewMiddleware",
        "django.contrib.auth.middleware.AuthenticationMiddleware",
        "django.contrib.messages.middleware.MessageMiddleware",
    ],
    TEMPLATES=[
        {
            "BACKEND": "django.template.backends.django.DjangoTemplates",
            "APP_DIRS": True,
            "OPTIONS": {"context_processors": [f"django.{name}" for name in CONTEXT]},
        }
    ],
)
django.setup()
call_command("migrate", run_syncdb=True, verbosity=0)

from django.contrib.auth.models import Permission, User  # noqa: E402 - models need the setup above

port, password = sys.argv[1:]
User.objects.create_superuser("owner", password=password)
User.objects.create_user("intern", password=password, is_staff=True)
editor = User.objects.create_user("editor", password=password, is_staff=True)
editor.user_permissions.set(Permission.objects.filter(codename__in=["view_article", "change_article"]))
call_command("runserver", f"127.0.0.1:{port}", "--noreload", "--insecure")
