"""python -m books PORT: makes books.db in the current folder, and serves the admin."""

import sys

import django
from django.conf import settings
from django.core.management import call_command

CONTRIB = "django.contrib"
CONTEXT = ["django.template.context_processors.request", f"{CONTRIB}.auth.context_processors.auth"]
CONTEXT += [f"{CONTRIB}.messages.context_processors.messages"]
MIDDLEWARE = {"sessions": "Session", "auth": "Authentication", "messages": "Message"}

settings.configure(
    SECRET_KEY="tests-only",
    ALLOWED_HOSTS=["127.0.0.1"],
    LANGUAGE_CODE="de",
    USE_THOUSAND_SEPARATOR=True,
    ROOT_URLCONF="books.urls",
    STATIC_URL="/static/",
    DEFAULT_AUTO_FIELD="django.db.models.AutoField",
    DATABASES={"default": {"ENGINE": "django.db.backends.sqlite3", "NAME": "books.db"}},
    PASSWORD_HASHERS=[f"{CONTRIB}.auth.hashers.MD5PasswordHasher"],
    INSTALLED_APPS=[*(f"{CONTRIB}.{app}" for app in ("admin", "contenttypes", "staticfiles", *MIDDLEWARE)), "books"],
    MIDDLEWARE=[f"{CONTRIB}.{app}.middleware.{name}Middleware" for app, name in MIDDLEWARE.items()],
    TEMPLATES=[
        {
            "BACKEND": "django.template.backends.django.DjangoTemplates",
            "APP_DIRS": True,
            "OPTIONS": {"context_processors": CONTEXT},
        }
    ],
)
django.setup()
call_command("migrate", run_syncdb=True, verbosity=0)
django.apps.apps.get_model("auth", "User").objects.create_superuser("owner", password="correct-horse")
call_command("runserver", f"127.0.0.1:{sys.argv[1]}", "--noreload", "--insecure")
