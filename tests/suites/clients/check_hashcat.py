"""Check that hashcat passes its self-tests, and finds a known word from its hashes.

hashcat has no path but OpenCL, so the hashes come from Python and the C library.
"""

import argparse
import base64
import ctypes
import hashlib
import hmac
import shutil
import subprocess
from pathlib import Path

WORD = b"softgen12"
DES_MODE = 1500
DEFAULT_MODES = [0, 1400, 1800, 3200, 22000]
OPTIONS = [
    "--quiet",
    "--potfile-disable",
    "--restore-disable",
    "--logfile-disable",
    "--hwmon-disable",
    "--outfile-format=2",
    "--opencl-device-types=1,2",
]


def crypt(setting: str) -> str:
    function = ctypes.CDLL("libcrypt.so.1").crypt
    function.restype = ctypes.c_char_p
    return function(WORD, setting.encode()).decode()


def scrypt() -> str:
    salt = b"salt"
    key = hashlib.scrypt(WORD, salt=salt, n=1024, r=1, p=1, dklen=32)
    return f"SCRYPT:1024:1:1:{base64.b64encode(salt).decode()}:{base64.b64encode(key).decode()}"


def wpa_key_name() -> str:
    access_point, station, network = bytes(range(2, 8)), bytes(range(10, 16)), b"made-up"
    key = hashlib.pbkdf2_hmac("sha1", WORD, network, 4096, 32)
    name = hmac.new(key, b"PMK Name" + access_point + station, "sha1").hexdigest()[:32]
    return f"WPA*01*{name}*{access_point.hex()}*{station.hex()}*{network.hex()}***"


#: The word's hash in each of these modes of hashcat.
HASHES = {
    0: hashlib.md5(WORD).hexdigest(),
    100: hashlib.sha1(WORD).hexdigest(),
    500: crypt("$1$saltsalt"),
    1400: hashlib.sha256(WORD).hexdigest(),
    DES_MODE: crypt("ab"),
    1700: hashlib.sha512(WORD).hexdigest(),
    1800: crypt("$6$saltsalt"),
    3200: crypt("$2a$04$abcdefghijklmnopqrstuu"),
    8900: scrypt(),
    17400: hashlib.sha3_256(WORD).hexdigest(),
    22000: wpa_key_name(),
}


def private_copy(unpacked: Path) -> Path:
    """hashcat keeps program binaries beside its executable, so each run starts a copy of that."""
    folder = Path.home() / "hashcat"
    folder.mkdir()
    for entry in unpacked.iterdir():
        if entry.name == "hashcat":
            shutil.copy(entry, folder)
        else:
            (folder / entry.name).symlink_to(entry)
    return folder


def check(folder: Path, mode: int) -> None:
    # The DES hash reads only eight characters, and hashcat skips longer words.
    word = (WORD[:8] if mode == DES_MODE else WORD).decode()
    words = [*(f"w{number:07}" for number in range(40)), word, "lastword"]
    (folder / "words").write_text("\n".join(words) + "\n")
    (folder / "hash").write_text(HASHES[mode] + "\n")
    done = subprocess.run(
        ["./hashcat", f"--hash-type={mode}", *OPTIONS, "hash", "words"],
        cwd=folder,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        text=True,
        check=False,
    )
    if done.returncode != 0 or word not in done.stdout.split():
        raise SystemExit(f"mode {mode}: no word, and status {done.returncode}\n{done.stdout}")
    print(f"mode {mode}: found the word", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("unpacked", type=Path, help="the folder with hashcat and its data")
    parser.add_argument("--modes", type=int, nargs="+", choices=HASHES, default=DEFAULT_MODES)
    args = parser.parse_args()
    folder = private_copy(args.unpacked.resolve())
    for mode in args.modes:
        check(folder, mode)


if __name__ == "__main__":
    main()
