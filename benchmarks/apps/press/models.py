from django.db import models


class Article(models.Model):
    title = models.CharField(max_length=80)
    status = models.CharField(max_length=12, choices=[(s, s.title()) for s in ("draft", "scheduled", "published")])
    words = models.PositiveIntegerField()
    featured = models.BooleanField(default=False)
    updated = models.DateTimeField(auto_now=True)

    def __str__(self):
        return self.title
