"""Gives a file's replacement what the file had beside its bytes: its owner, access list and extended attributes."""

import os
import sys
from contextlib import suppress

_FLAGS = os.O_WRONLY | os.O_CREAT | os.O_EXCL

if sys.platform == "win32":

    def open_heir(file: str, temporary: str, old: os.stat_result) -> int | None:
        """Make `temporary` and open it to be written. None, with nothing made, if it cannot take the file's place."""
        import pywintypes
        import win32file
        import win32security

        try:
            # A copy has the attributes and the other data streams, but the access list of a new file.
            win32file.CopyFileW(file, temporary, True)
        except pywintypes.error as error:
            raise OSError(0, error.strerror, file, error.winerror) from error
        os.chmod(temporary, 0o600)
        descriptor = os.open(temporary, os.O_WRONLY | os.O_BINARY)
        with suppress(pywintypes.error):  # Some file systems have no access lists.
            access = win32security.DACL_SECURITY_INFORMATION
            win32security.SetFileSecurity(temporary, access, win32security.GetFileSecurity(file, access))
        return descriptor

else:

    def open_heir(file: str, temporary: str, old: os.stat_result) -> int | None:
        """Make `temporary` and open it to be written. None, with nothing made, if it cannot take the file's place."""
        descriptor = os.open(temporary, _FLAGS, 0o600)
        new = os.fstat(descriptor)
        try:
            if (new.st_uid, new.st_gid) != (old.st_uid, old.st_gid):
                os.fchown(descriptor, old.st_uid, old.st_gid)
        except OSError:
            os.close(descriptor)
            os.unlink(temporary)
            return None
        with suppress(OSError):
            _copy_attributes(file, descriptor)
        return descriptor


if sys.platform == "darwin":
    _COPYFILE_ACL, _COPYFILE_XATTR = 1, 4

    def _copy_attributes(file: str, descriptor: int) -> None:
        """The `os` module has no calls for extended attributes here."""
        import ctypes

        with open(file, "rb") as source:
            ctypes.CDLL(None).fcopyfile(source.fileno(), descriptor, None, _COPYFILE_ACL | _COPYFILE_XATTR)

elif sys.platform != "win32":

    def _copy_attributes(file: str, descriptor: int) -> None:
        for name in os.listxattr(file) if hasattr(os, "listxattr") else ():
            with suppress(OSError):
                os.setxattr(descriptor, name, os.getxattr(file, name))
