"""Time-based one-time codes (TOTP)."""

from django.db import transaction
from django_otp.plugins.otp_totp.models import TOTPDevice

from labeling.studies.models import User


def has_device(user: User) -> bool:
    return bool(TOTPDevice.objects.filter(user=user, confirmed=True).exists())


def pending_device(user: User) -> TOTPDevice:
    """The secret to show to the person's authenticator app, until a code confirms it."""
    waiting = TOTPDevice.objects.filter(user=user, confirmed=False).first()
    return waiting or TOTPDevice.objects.create(user=user, name="app", confirmed=False)


@transaction.atomic
def check_code(user: User, code: str, *, confirming: bool = False) -> bool:
    """A code works once, and each wrong one doubles the wait before the next try."""
    devices = TOTPDevice.objects.select_for_update().filter(user=user, confirmed=not confirming)
    device = devices.first()
    if device is None or not device.verify_token(code.replace(" ", "")):
        return False
    devices.filter(pk=device.pk).update(confirmed=True)
    return True


def remove_device(user: User) -> None:
    TOTPDevice.objects.filter(user=user).delete()
