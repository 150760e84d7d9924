from django.db import models


class Rechnung(models.Model):
    nummer = models.CharField(max_length=20, unique=True)
    kunde = models.CharField(max_length=50)
    betrag = models.DecimalField(max_digits=9, decimal_places=2)
    fällig = models.DateField()
    status = models.IntegerField(choices=[(1, "Offen"), (2, "Bezahlt")], default=1)

    def __str__(self):
        return self.nummer
