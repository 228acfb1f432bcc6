"""The language in which the owner is spoken to. Files and agents never follow the locale."""

import locale
import os
import sys
from pathlib import Path

from selfevod.config import Settings

_LANGUAGES = ("en", "zh")
_VARIABLES = ("LANGUAGE", "LC_ALL", "LC_MESSAGES", "LANG")


def chosen(settings: Settings) -> str | None:
    """The setting's, or else the locale's. None if neither names one that selfevod speaks."""
    if settings.language != "auto":
        return settings.language
    named = next(filter(None, map(os.environ.get, _VARIABLES)), None)
    codes = (name[:2].lower() for name in (named.split(":") if named else _of_the_system()))
    return next((code for code in codes if code in _LANGUAGES), None)


def _of_the_system() -> list[str]:
    if sys.platform == "win32":
        import ctypes

        return [locale.windows_locale.get(ctypes.windll.kernel32.GetUserDefaultUILanguage(), "")]
    if sys.platform == "darwin":
        return _of_macos()
    return []


def _of_macos() -> list[str]:
    import plistlib  # other systems need no XML parser
    from xml.parsers.expat import ExpatError

    preferences = Path.home() / "Library" / "Preferences" / ".GlobalPreferences.plist"
    try:
        return list(plistlib.loads(preferences.read_bytes())["AppleLanguages"])
    except (OSError, ValueError, LookupError, ExpatError):
        return []
