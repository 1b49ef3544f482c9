"""A pack together with its commits' LFS objects, for another machine."""

import asyncio
import io
import shutil
import zipfile

from boardbot.agents.git import lfs
from boardbot.agents.git.mirror import Mirror

_PACK = "pack"


async def wrap(mirror: Mirror, tip: str, pack: bytes, limit: int) -> bytes:
    """Add the objects that fit in `limit`. A pack that has no pointers stays as it is."""
    if not (pointers := await lfs.unpushed_pointers(mirror, tip)):
        return pack

    def write() -> bytes:
        content = io.BytesIO()
        with zipfile.ZipFile(content, "w") as archive:
            archive.writestr(_PACK, pack)
            for file in {pointer.file(mirror) for pointer in pointers}:
                if file.exists() and content.tell() + file.stat().st_size <= limit:
                    archive.write(file, file.name)
        return content.getvalue()

    return await asyncio.to_thread(write)


async def unwrap(mirror: Mirror, content: bytes) -> bytes:
    """Store the objects in the mirror, and return the pack."""
    if not content.startswith(b"PK"):
        return content

    def read() -> bytes:
        mirror.lfs_objects.mkdir(parents=True, exist_ok=True)
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            for name in set(archive.namelist()) - {_PACK}:
                with lfs.draft(mirror) as file:
                    with archive.open(name) as source, file.open("wb") as target:
                        shutil.copyfileobj(source, target)
                    lfs.keep(mirror, file)
            return archive.read(_PACK)

    return await asyncio.to_thread(read)
