"""A reader that follows docs/formats.md, and shares no code with the product. It is slow, and not constant-time."""

import hashlib
import struct
from decimal import Decimal
from fractions import Fraction
from functools import cache
from itertools import accumulate, count
from typing import NamedTuple

from cryptography.hazmat.primitives.ciphers import Cipher, algorithms, modes
from cryptography.hazmat.primitives.ciphers.aead import AESGCM


class Set(NamedTuple):
    n: int
    q: int
    gadget: tuple
    code: tuple
    element_code: tuple = ()
    noise: tuple = (None, None, None)
    dropped: tuple = ()
    slot_gadget: tuple = ()  # digits, bits, and digits that a bit slot leaves out


NARROW = ("6.25", 1, 1)
SETS = {
    "sign": Set(1024, 1038337, (1 << 12, 1 << 16), (13, 5, 14)),
    "sign-tagged": Set(2048, 68719464449, (1, 1 << 12, 1 << 24), (21, 13, 36)),
    "ibe": Set(2048, 68719464449, (1, 1 << 12, 1 << 24), (21, 13, 37), (), (NARROW, ("60.5", 7, 3)), (12,)),
    "ibe-gpv": Set(2048, 17179791361, (1 << 21,), (22, 14, 19), dropped=(8,)),
    "cp-abe": Set(2048, 34359709697, (1 << 22,), (23, 14, 18), (14, 11), dropped=(10, 6)),
    "kp-abe-128": Set(
        2048,
        562949953392641,
        (1 << 21, 1 << 35),
        (34, 15, 27),
        (8, 11),
        (NARROW, NARROW, ("76.7", 7, 4)),
        (22, 13),
        (7, 7, 2),
    ),
    "kp-abe-1024": Set(
        2048,
        1125899906826241,
        (1 << 22, 1 << 36),
        (33, 15, 31),
        (6, 11),
        (NARROW, NARROW, ("54.9", 6, 5)),
        (23, 17),
        (10, 5, 3),
    ),
}
BOUNDS = {"sign": (124267184588, 2797653), "sign-tagged": (10635534022233332, 550040999716)}


def number(data):
    return int.from_bytes(data, "little")


def sha256(data):
    return hashlib.sha256(data).digest()


def h(purpose, *fields, size=32):
    fields = [
        b"portcullis " + purpose.encode(),
        *(f.to_bytes(8, "little") if isinstance(f, int) else f for f in fields),
    ]
    return hashlib.shake_256(b"".join(len(f).to_bytes(8, "little") + f for f in fields)).digest(size)


def stream(seed, lane=0):
    """A function that gives the next so many bytes."""
    cipher = Cipher(algorithms.AES(seed), modes.CTR(lane.to_bytes(8, "big") + bytes(8))).encryptor()
    return lambda size: cipher.update(bytes(size))


def open_gcm(key, nonce, sealed, associated=b""):
    return AESGCM(key).decrypt(nonce.to_bytes(12, "big"), sealed, associated)


def strings_of(data):
    return [number(b"".join(data[i : i + 8] for i in range(8 * lane, len(data), 64))) for lane in range(8)]


def unpack(read, size, bits):
    strings = strings_of(read(size * bits // 8))
    return [strings[i % 8] >> (i // 8 * bits) & ((1 << bits) - 1) for i in range(size)]


def bit_string(values, bits):
    return sum(value << (i * bits) for i, value in enumerate(values)).to_bytes(len(values) * bits // 8, "little")


def pack(values, bits):
    strings = [bit_string(values[lane::8], bits) for lane in range(8)]
    return b"".join(string[i : i + 8] for i in range(0, len(strings[0]), 8) for string in strings)


def read_rice(read, parts, words):
    """`parts` are counts of values, each with its L."""
    lows = [(low, bits) for size, bits in parts for low in unpack(read, size, bits)]
    strings, values = strings_of(read(64 * words)), []
    for i, (low, bits) in enumerate(lows):
        zeros = (strings[i % 8] & -strings[i % 8]).bit_length() - 1
        strings[i % 8] >>= zeros + 1
        folded = zeros << bits | low
        values.append(folded >> 1 ^ -(folded & 1))
    assert not any(strings)
    return values


@cache
def tails(variance):
    weights = [(-Decimal(j * j) / (2 * Decimal(variance))).exp() for j in range(1, 200)]
    chances = [int(2**32 * weight / (1 + 2 * sum(weights))) for weight in weights]
    return [tail for tail in accumulate(reversed(chances)) if tail]


def noise(read, shape, size):
    if shape is None:
        return [half.bit_count() - 2 for byte in read(size // 2) for half in (byte & 15, byte >> 4)]
    (variance, radix, levels), values = shape, []
    for _ in range(size // 256):
        run = [0] * 256
        for _ in range(levels):
            for i, word in enumerate(struct.unpack("<256I", read(1024))):
                magnitude = sum(word % 2**31 < tail for tail in tails(variance))
                run[i] = run[i] * radix + (-magnitude if word >> 31 else magnitude)
        values += run
    return values


class Ring:
    """Elements are lists, in NTT form unless they are called coefficients."""

    def __init__(self, n, q, root=None):
        self.n, self.q, self.bits = n, q, q.bit_length()
        root = root or pow(next(g for g in count(2) if pow(g, q // 2, q) == q - 1), (q - 1) // (2 * n), q)
        self.turns = [pow(root, int(f"{i:0{n.bit_length() - 1}b}"[::-1], 2), q) for i in range(n)]
        self.inverse_turns = [pow(turn, -1, q) for turn in self.turns]

    def ntt(self, values, node=1):
        half = len(values) // 2
        if half == 0:
            return values
        pairs = [(x, y * self.turns[node]) for x, y in zip(values, values[half:], strict=False)]
        low, high = [(x + y) % self.q for x, y in pairs], [(x - y) % self.q for x, y in pairs]
        return self.ntt(low, 2 * node) + self.ntt(high, 2 * node + 1)

    def coefficients(self, slots, node=1):
        half = len(slots) // 2
        if half == 0:
            return slots
        pairs = list(
            zip(self.coefficients(slots[:half], 2 * node), self.coefficients(slots[half:], 2 * node + 1), strict=True)
        )
        halving, turn = (self.q + 1) // 2, self.inverse_turns[node]
        return [(x + y) * halving % self.q for x, y in pairs] + [(x - y) * halving * turn % self.q for x, y in pairs]

    def centred(self, slots):
        return [(x + self.q // 2) % self.q - self.q // 2 for x in self.coefficients(slots)]

    def add(self, a, b, factor=1):
        return [(x + factor * y) % self.q for x, y in zip(a, b, strict=True)]

    def dot(self, row, column):
        products = [[x * y for x, y in zip(a, b, strict=True)] for a, b in zip(row, column, strict=True)]
        return [sum(terms) % self.q for terms in zip(*products, strict=True)]

    def split(self, values):
        return [values[i : i + self.n] for i in range(0, len(values), self.n)]

    def uniform(self, read, elements=1, lowest=0):
        values, spares = [], []
        for _ in range(elements * self.n // 512):
            for value in unpack(read, 512, self.bits):
                while not lowest <= value < self.q:
                    spares = spares or list(struct.unpack("<32Q", read(256)))
                    value = spares.pop(0) % 2**self.bits
                values.append(value)
        return self.split(values)

    def pack_rounded(self, coefficients, dropped):
        return pack([(x + (1 << dropped - 1)) % 2**self.bits >> dropped for x in coefficients], self.bits - dropped)

    def read_rounded(self, read, size, dropped):
        return [x << dropped for x in unpack(read, size, self.bits - dropped)]


class Version:
    """From a PublicParameters message."""

    def __init__(self, message):
        self.name, self.set = message.parameter_set, SETS[message.parameter_set]
        texts = [text.encode() for text in (message.scheme, self.name, message.authority)]
        self.fingerprint = h("fingerprint", *texts, message.version, message.schema.encode(), message.public_key)
        assert self.fingerprint == message.fingerprint
        self.ring = ring = Ring(self.set.n, self.set.q)
        self.a = ring.uniform(stream(h("a", message.public_key[:32])))[0]
        self.p = ring.split(unpack(lambda _: message.public_key[32:], len(self.set.gadget) * ring.n, ring.bits))
        self.u, self.one = self.element("u"), [1] * ring.n

    def element(self, purpose, *fields, lowest=0):
        return self.ring.uniform(stream(h(purpose, self.fingerprint, *fields)), lowest=lowest)[0]

    def row(self, tag):
        return [self.a, *(self.ring.add(p, tag, weight) for p, weight in zip(self.p, self.set.gadget, strict=True))]

    def read_preimage(self, read):
        wide, narrow, words = self.set.code
        return self.ring.split(read_rice(read, [(self.ring.n, wide), (len(self.p) * self.ring.n, narrow)], words))

    def read_elements(self, read, elements):
        bits, words = self.set.element_code
        return [self.ring.ntt(read_rice(read, [(self.ring.n, bits)], words)) for _ in range(elements)]

    def verify(self, signature, read, text):
        purpose = [signature.purpose.encode()] if signature.purpose else []
        statement = h("statement", signature.signer.encode(), signature.signed_at, sha256(text), *purpose)
        if self.name == "sign":
            tag, target = self.one, self.element("sign target", read(40), statement)
        else:
            tag, target = self.element("sign-tagged tag", statement, lowest=1), self.u
        ring, x = self.ring, self.read_preimage(read)
        x0 = ring.centred(ring.add(target, ring.dot(self.row(tag), map(ring.ntt, x)), -1))
        norms = [sum(value**2 for element in part for value in element) for part in ([x0, x[0]], x[1:])]
        return all(norm <= bound for norm, bound in zip(norms, BOUNDS[self.name], strict=True))

    def slot(self, slot, elements):
        return self.ring.uniform(stream(h("kp-abe slots", self.fingerprint), slot), elements)

    def blocks(self, meaning):
        """`meaning` is the label as parsed: each allowed (attribute, code), or each slot's bit or text."""
        if not self.set.slot_gadget:
            return [[self.element("cp-abe block", *allowed)] for allowed in meaning]
        (digits, bits, left_out), blocks, strings = self.set.slot_gadget, [], count()
        for slot, value in enumerate(meaning):
            if isinstance(value, bytes):
                first, x = 0, self.element("kp-abe string", next(strings), sha256(value), lowest=1)
            else:
                first, x = left_out, [value] * self.ring.n
            blocks.append(
                [self.ring.add(b, x, 1 << bits * j) for j, b in enumerate(self.slot(slot, digits - first), first)]
            )
        return blocks

    def encapsulate(self, label, meaning, seed):
        """Returns the shared key and the capsule."""
        ring, shapes, dropped = self.ring, self.set.noise, self.set.dropped
        both = h("capsule", self.fingerprint, label, seed, size=64)
        tag = self.element("ibe tag", label, lowest=1) if self.name == "ibe" else self.one
        target = self.element("ibe-gpv target", label) if self.name == "ibe-gpv" else self.u
        coins = stream(both[32:])
        s = ring.ntt(noise(coins, shapes[0], ring.n))

        def noisy(element, read, shape, size=ring.n):
            return ring.add(ring.coefficients(ring.dot([element], [s]))[:size], noise(read, shape, size))

        capsule = pack(ring.ntt(noisy(self.a, coins, shapes[0])), ring.bits)
        for element in self.row(tag)[1:]:
            capsule += ring.pack_rounded(noisy(element, coins, shapes[1]), dropped[0])
        payload = ring.add(
            noisy(target, coins, shapes[0], 256), [number(seed) >> i & 1 for i in range(256)], ring.q // 2
        )
        capsule += ring.pack_rounded(payload, ring.bits - 6)
        for j, block in enumerate(self.blocks(meaning)):
            own = stream(both[32:], 1 + j)
            capsule += b"".join(ring.pack_rounded(noisy(element, own, shapes[2]), dropped[1]) for element in block)
        return both[:32], capsule

    def digits(self, slots):
        digits, bits, left_out = self.set.slot_gadget
        rest, found = [round(Fraction(x, 1 << bits * left_out)) for x in self.ring.centred(slots)], []
        for _ in range(digits - left_out - 1):
            quotients = [round(Fraction(x, 1 << bits)) for x in rest]
            found.append(self.ring.add(rest, quotients, -(1 << bits)))
            rest = quotients
        return [self.ring.ntt(digit) for digit in [*found, rest]]

    def evaluate(self, read_key, blocks, meaning):
        """C_f, for a key of one branch. It reads the key's program."""
        ring, (columns, _, left_out) = self.ring, self.set.slot_gadget

        def short():
            return number(read_key(2))

        assert short() == 1
        nodes = [(short(), short(), short()) for _ in range(short())]
        assert (short(), short()) == (1, 0)
        tests = [(short(), read_key(32)) for _ in range(short())]
        d = [[ring.ntt(self.slot(2**32 + c, 1)[0]) for c in range(columns)], [[0] * ring.n] * columns]
        psi = []
        for slot, if_clear, if_set in nodes:
            psi.append([self.digits(ring.add(x, y, -1)) for x, y in zip(d[if_clear], d[if_set], strict=True)])
            b = self.slot(slot, columns - left_out)
            d.append([ring.add(x, ring.dot(b, column)) for x, column in zip(d[if_clear], psi[-1], strict=True)])
        terms = [blocks[sum(isinstance(value, int) for value in meaning) + slot] for slot, _ in tests]
        at = len(nodes) + 1
        while at > 1:
            slot, *following = nodes[at - 2]
            terms.append([ring.dot(blocks[slot], column) for column in psi[at - 2]])
            at = following[meaning[slot]]
        return [ring.dot(column, [self.one] * len(terms)) for column in zip(*terms, strict=True)]

    def decrypt(self, read_key, read, meaning, held):
        """The seed. `held` is a cp-abe holder's (attribute, code) for each attribute."""
        ring, dropped = self.ring, self.set.dropped
        head = [
            unpack(read, ring.n, ring.bits),
            *(ring.ntt(ring.read_rounded(read, ring.n, dropped[0])) for _ in self.p),
        ]
        payload = ring.read_rounded(read, 256, ring.bits - 6)
        blocks = [
            [ring.ntt(ring.read_rounded(read, ring.n, dropped[1])) for _ in block] for block in self.blocks(meaning)
        ]
        own = (
            self.evaluate(read_key, blocks, meaning)
            if self.set.slot_gadget
            else [blocks[meaning.index(each)][0] for each in held]
        )
        key = (self.read_elements(read_key, len(own)) if own else []) + [
            ring.ntt(x) for x in self.read_preimage(read_key)
        ]
        rest = ring.add(ring.coefficients(ring.dot(own + head, key))[:256], payload, -1)
        return bit_string([int(ring.q // 4 < x < 3 * (ring.q // 4)) for x in rest], 1)


def read_frame(read, kind, message_type):
    """Returns the message and the checksum."""
    prefix = read(16)
    assert prefix[:12] == b"portcullis" + kind + b"\x01"
    body, checksum = read(number(prefix[12:])), read(32)
    assert checksum == sha256(prefix + body)
    return message_type.FromString(body), checksum


def open_chunks(header, checksum, wrapped_key, shared_key, read):
    file_key = bytes(x ^ y for x, y in zip(wrapped_key, shared_key, strict=True))
    assert h("key commitment", file_key) == header.key_commitment
    text = b""
    for index in count():
        sealed = read(65536 + 16)
        is_last = len(sealed) < 65536 + 16
        text += open_gcm(h("chunk key", file_key, checksum), 2 * index + is_last, sealed)
        if is_last:
            return text


def unseal(key, name, sealed):
    return open_gcm(h("seal", key, sealed[:32]), 0, sealed[32:], name)


def rlwe_encapsulate(n, key_seed, seed):
    """Returns the shared key and the capsule."""
    q = 12289
    ring = Ring(n, q, {512: 49, 1024: 7}[n])

    def derive(purpose, data):
        both = hashlib.shake_256(bytes([n // 256, purpose]) + data).digest(64)
        return both[:32], both[32:]

    def small(source, lane):
        return [x.bit_count() - y.bit_count() for x, y in struct.iter_unpack("BB", stream(source, lane)(2 * n))]

    def sample(source):
        return ring.add(ring.dot([a], [ring.ntt(small(source, 0))]), ring.ntt(small(source, 1)))

    rho, sigma = derive(1, key_seed)
    a = [
        (word - 30722) * pow(2, -16, q) % q for (word,) in struct.iter_unpack("<H", stream(rho)(4 * n)) if word < 5 * q
    ][:n]
    b = sample(sigma)
    coins, shared_key = derive(2, hashlib.shake_256(bit_string(b, 14) + rho).digest(32) + seed)
    payload = ring.add(ring.coefficients(ring.dot([b], [ring.ntt(small(coins, 0))])), small(coins, 2))
    payload = ring.add(payload, [number(seed) >> i % 256 & 1 for i in range(n)], q // 2)
    return shared_key, bit_string(sample(coins), 14) + bit_string([round(8 * x / q) % 8 for x in payload], 3)
