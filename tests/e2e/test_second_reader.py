"""docs/formats.md says enough: a reader that follows it opens the golden files, and finds the known answers."""

import base64
import importlib
import json
import shlex
import shutil
import subprocess
import sys
from io import BytesIO
from pathlib import Path

import pytest
from conftest import GOLDEN, sql
from second_reader import Version, h, noise, open_chunks, read_frame, rlwe_encapsulate, sha256, stream, unseal

MESSAGE = (GOLDEN / "message.txt").read_bytes()
SEED = bytes(range(32))

# The reader has no parser for the policy language.
MEANINGS = {
    "ann@example.org": [],
    "dept = ops and not intern": [(0, 2), (1, 0)],
    "level=2, topic=db": [0, 1, b"db"],
}


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    folder, proto = tmp_path_factory.mktemp("proto"), Path(__file__).parents[2] / "proto/portcullis/v1"
    subprocess.run(["protoc", f"-I{proto}", f"--python_out={folder}", "files.proto"], check=True)
    sys.path.append(str(folder))
    return importlib.import_module("files_pb2")


def reader_of(name):
    return BytesIO((GOLDEN / name).read_bytes()).read


def version_of(files, name):
    return Version(read_frame(reader_of(f"{name}.pub"), b"P", files.PublicFile)[0].parameters)


def test_a_signature_with_a_purpose(files, ann):
    version = Version(
        read_frame(BytesIO(ann("public", "--authority", "release")).read, b"P", files.PublicFile)[0].parameters
    )
    signature = read_frame(
        BytesIO(ann("sign", "--authority", "release", "-", stdin=MESSAGE)).read, b"S", files.Signature
    )[0]
    for purpose in ("file", "git", ""):
        signature.purpose = purpose
        assert version.verify(signature, BytesIO(signature.signature).read, MESSAGE) == (purpose == "file")


@pytest.mark.parametrize("name", ["sign", "sign-tagged"])
def test_signatures(files, name):
    version, signature = version_of(files, name), read_frame(reader_of(f"{name}.sig"), b"S", files.Signature)[0]
    assert version.verify(signature, BytesIO(signature.signature).read, MESSAGE)
    assert not version.verify(signature, BytesIO(signature.signature).read, b"another")


@pytest.mark.parametrize("name", ["ibe", "chunks", "ibe-gpv", "cp-abe", "kp-abe-128", "kp-abe-1024"])
def test_encrypted_files(files, name):
    key = read_frame(reader_of(name.replace("chunks", "ibe") + ".key"), b"K", files.KeyFile)[0]
    version, read = Version(key.parameters), reader_of(f"{name}.pc")
    header, checksum = read_frame(read, b"E", files.EncryptedHeader)
    capsules = [(entry, read(entry.size)) for entry in header.capsules]
    ((entry, capsule),) = (each for each in capsules if each[0].label in MEANINGS)
    meaning = MEANINGS[entry.label]
    seed = version.decrypt(BytesIO(key.key).read, BytesIO(capsule).read, meaning, held=meaning)
    shared_key, again = version.encapsulate(entry.label.encode(), meaning, seed)
    assert again == capsule
    assert open_chunks(header, checksum, entry.wrapped_key, shared_key, read) == (
        b"x" * 65537 if name == "chunks" else MESSAGE
    )


@pytest.mark.parametrize(
    "line", (GOLDEN / "known_answers.txt").read_text().splitlines(), ids=lambda line: line.split()[0]
)
def test_known_answers(files, line):
    name, capsule_hash, shared_key, label = shlex.split(line)
    if name.startswith("rlwe-"):
        made = rlwe_encapsulate(int(name[5:]), SEED, SEED)
    else:
        made = version_of(files, name).encapsulate(label.encode(), MEANINGS[label], SEED)
    assert (made[0].hex(), sha256(made[1]).hex()) == (shared_key, capsule_hash)


def test_a_trapdoor_in_the_database_gives_its_public_key(files):
    version = version_of(files, "sign")
    with sql(shutil.copy(GOLDEN / "server/portcullis.db", ".")) as db:
        (wrapped,) = db.execute("SELECT wrapped_root FROM installation").fetchone()
        (sealed,) = db.execute("SELECT sealed FROM secrets WHERE name = ?", [version.fingerprint]).fetchone()
    root = unseal(base64.b64decode((GOLDEN / "server/seal.key").read_text()), b"root", wrapped)
    ring, trapdoor = version.ring, unseal(root, version.fingerprint, sealed)
    assert ring.uniform(stream(h("a", h("public seed", trapdoor)))) == [version.a]
    r = [ring.ntt(each) for each in ring.split(noise(stream(trapdoor), None, 4 * ring.n))]
    for j, element in enumerate(version.p):
        assert not any(ring.dot([version.one, version.one, version.a], [element, r[j], r[2 + j]]))


def test_the_audit_chain():
    previous = ""
    for record in map(json.loads, (GOLDEN / "audit.jsonl").read_text().splitlines()):
        names = ("sequence", "time", "principal", "action", "authority", "version", "detail", "denied")
        fields = [
            int(record[n]) if n in ("sequence", "time", "version", "denied") else record[n].encode() for n in names
        ]
        previous = h("audit", previous.encode(), *fields).hex()
        assert previous == record["hash"]
    assert previous
