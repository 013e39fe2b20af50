from typing import Any

from django.conf import settings

from operations import keys
from willow.command import WillowCommand


class Command(WillowCommand):
    help = (
        "Encrypts every secret again with WILLOW_SECRET_KEY, so that WILLOW_OLD_SECRET_KEYS can be dropped. "
        "Without that variable, replaces the generated key; Willow must be stopped for that."
    )

    def handle(self, *args: Any, **options: Any) -> None:
        if settings.SECRET_KEY_IS_GENERATED:
            done = keys.replace_generated_key()
            after = f"Earlier backups need the keys in {settings.DATA_DIR / 'retired.keys'}."
        else:
            done = keys.reencrypt_all()
            after = "WILLOW_OLD_SECRET_KEYS can go now, but earlier backups need those keys."
        self.stdout.write(f"Encrypted {done:,} values with the new key. {after}")
