from django.contrib import admin
from django.urls import path

from books.models import Rechnung

admin.site.register(Rechnung, list_display=["nummer", "kunde", "betrag", "fällig", "status"], list_filter=["status"])
urlpatterns = [path("", admin.site.urls)]
