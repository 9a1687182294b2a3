from collections.abc import Callable, Sequence
from os import PathLike
from typing import IO, Self, TypeAlias

_Bytes: TypeAlias = bytes | bytearray | memoryview
_Input: TypeAlias = _Bytes | IO[bytes]
_Folder: TypeAlias = str | PathLike[str] | None

class PublicFile:
    """One version of an authority. It works offline, and encrypts for 30 days.

    It refuses to encrypt once the profile has seen a newer version that it cannot fetch.
    """

    @staticmethod
    def from_bytes(data: _Input) -> PublicFile: ...
    def to_bytes(self) -> bytes: ...
    def encrypt(
        self,
        data: _Input,
        *,
        to: str | Sequence[str] | None = None,
        policy: str | None = None,
        attrs: str | None = None,
    ) -> bytes:
        """`to` is for ibe, `policy` for cp-abe and `attrs` for kp-abe."""
    def encrypt_stream(
        self,
        source: _Input,
        target: IO[bytes],
        *,
        to: str | Sequence[str] | None = None,
        policy: str | None = None,
        attrs: str | None = None,
    ) -> None: ...
    def verify(self, data: _Input, signature: _Input, *, signer: str | None = None, purpose: str = "file") -> str:
        """Returns who signed, or raises DamagedError."""

class Key:
    @staticmethod
    def from_bytes(data: _Input) -> Key: ...
    def to_bytes(self) -> bytes: ...
    def decrypt(self, data: _Input) -> bytes: ...
    def decrypt_stream(self, source: _Input, target: IO[bytes]) -> None:
        """Writes only authenticated bytes, but may write some before it raises DamagedError."""

class Client:
    """A profile that `portcullis login` made. Threads may share it."""

    def __init__(self, profile: _Folder = None) -> None: ...
    def public(self, authority: str) -> PublicFile:
        """The newest version. Its `encrypt` follows rotations for as long as the server can be reached."""
    def key(
        self, authority: str, *, identity: str | None = None, policy: str | None = None, version: int = 0
    ) -> Key: ...
    def sign(self, authority: str, data: _Input, *, purpose: str = "file") -> bytes: ...
    def decrypt(self, data: _Input) -> bytes:
        """Fetches the key that it needs, and caches it in the profile."""
    def decrypt_stream(self, source: _Input, target: IO[bytes]) -> None: ...

class Publisher:
    def __init__(self, proxy: str, authority: str, *, profile: _Folder = None) -> None: ...
    def publish(self, data: _Bytes, *, attrs: str) -> None:
        """Queues a message. It is stored once `flush` returns, or the `with` block ends."""
    def flush(self) -> None: ...
    def __enter__(self) -> Self: ...
    def __exit__(self, *_: object) -> None: ...

class Message:
    @property
    def data(self) -> bytes: ...
    @property
    def attrs(self) -> str: ...
    @property
    def publisher(self) -> str: ...

def subscribe(
    proxy: str,
    authority: str,
    on_message: Callable[[Message], bool | None],
    *,
    policy: str | None = None,
    from_start: bool = False,
    bookmark: str = "",
    on_loss: Callable[[str], object] | None = None,
    profile: _Folder = None,
) -> None:
    """Calls `on_message`, on another thread, until it returns False or raises.

    It resumes at its bookmark, where a message that raised comes again. Without `on_loss`, messages that expired or
    did not authenticate give a RuntimeWarning.
    """
