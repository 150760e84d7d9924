from django.contrib import admin
from django.urls import path
from press.models import Article

admin.site.register(
    Article,
    list_display=["title", "status", "updated"],
    list_filter=["status"],
    search_fields=["title"],
    readonly_fields=["updated"],
)
urlpatterns = [path("admin/", admin.site.urls)]
