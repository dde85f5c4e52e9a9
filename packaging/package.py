#!/usr/bin/env python3
"""Packs a staged installation as a tarball, a Debian package and a Python wheel."""

import argparse
import base64
import email.utils
import gzip
import hashlib
import json
import platform
import re
import shutil
import subprocess
import sys
import tarfile
import tempfile
import zipfile
from pathlib import Path
from typing import Any

SUMMARY = "OpenCL driver that presents an Intel GPU and runs its kernels on the CPU"
BINARIES = ["bin/softgen", "lib/libsoftgen.so"]
PLUGIN = Path(__file__).with_name("pytest_softgen.py")
DOCUMENTS = Path("share/doc/softgen")
LICENCES = DOCUMENTS / "licenses"

LINTIAN_OVERRIDES = """\
# The package holds the same executable as the tarball and the wheel, which need only glibc and
# libgcc. LLVM and the libraries that it needs are therefore linked statically.
softgen: embedded-library zlib [usr/bin/softgen]
"""

# This maps each statically linked system library to the Debian package that holds its licence.
STATIC_LIBRARIES = {
    "llvm-and-clang": "llvm-19-dev",
    "libstdc++": "libstdc++6",
    "zlib": "zlib1g-dev",
    "zstd": "libzstd-dev",
}


def output(*command: str | Path) -> str:
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout


def linked_crates() -> list[dict[str, Any]]:
    """Return Cargo's description of each outside crate that the executable is linked with."""
    host = output("rustc", "--print", "host-tuple").strip()
    metadata = json.loads(
        output("cargo", "metadata", "--locked", "--format-version=1", "--filter-platform", host)
    )
    edges = "--edges=normal,no-proc-macro"
    tree = output("cargo", "tree", "--locked", "--package=softgen-cli", edges, "--prefix=none")
    linked = {tuple(line.split()[:2]) for line in tree.splitlines()}
    return [
        crate
        for crate in metadata["packages"]
        if crate["source"] and (crate["name"], "v" + crate["version"]) in linked
    ]


def add_licences(prefix: Path) -> None:
    """Copy the licence of everything that is linked in to the staged installation."""
    folder = prefix / LICENCES
    folder.mkdir()
    index = ["softgen is linked with the following. Their terms are in this folder.", ""]
    for library, package in STATIC_LIBRARIES.items():
        terms = Path("/usr/share/doc") / package / "copyright"
        if not terms.exists():
            sys.exit(f"{terms} is missing, and the packages must carry the licence of {library}")
        shutil.copyfile(terms, folder / f"{library}.txt")
        index.append(library)
    # Debian's copyright files refer to these.
    for name in ["Apache-2.0", "GPL-3"]:
        shutil.copyfile(Path("/usr/share/common-licenses") / name, folder / f"{name}.txt")
    index.append("Rust's standard library: MIT OR Apache-2.0")
    sysroot = Path(output("rustc", "--print", "sysroot").strip())
    for terms in sysroot.glob("share/doc/rust/COPYRIGHT-library.html"):
        shutil.copyfile(terms, folder / "rust.html")
    for crate in linked_crates():
        name = f"{crate['name']}-{crate['version']}"
        index.append(f"{name}: {crate['license']}")
        for terms in Path(crate["manifest_path"]).parent.iterdir():
            if terms.is_file() and re.match("licen[cs]e|copying|notice", terms.name.lower()):
                shutil.copyfile(terms, folder / f"{name}-{terms.name}")
    (folder / "README.txt").write_text("\n".join(index) + "\n")


def glibc_needed(prefix: Path) -> tuple[int, int]:
    """Return the newest glibc version whose symbols the executable or the driver uses."""
    symbols = "".join(output("readelf", "--version-info", prefix / name) for name in BINARIES)
    return max((int(a), int(b)) for a, b in re.findall(r"GLIBC_(\d+)\.(\d+)", symbols))


def files(folder: Path) -> list[Path]:
    return sorted(path for path in folder.rglob("*") if path.is_file())


def write_compressed(path: Path, content: bytes) -> None:
    path.with_name(f"{path.name}.gz").write_bytes(gzip.compress(content, mtime=0))


def follow_debian_policy(prefix: Path, version: str, maintainer: str) -> None:
    """Add the files that Debian requires to a staged installation, and adapt those that differ."""
    for page in files(prefix / "share/man"):
        write_compressed(page, page.read_bytes())
        page.unlink()
    (prefix / "share/zsh/site-functions").rename(prefix / "share/zsh/vendor-completions")
    documents = prefix / DOCUMENTS
    changelog = (
        f"softgen ({version}) unstable; urgency=medium\n\n  * Release {version}.\n\n"
        f" -- {maintainer}  {email.utils.formatdate(localtime=True)}\n"
    )
    write_compressed(documents / "changelog", changelog.encode())
    (documents / "copyright").write_text(
        "softgen may be used under the MIT licence below, or under the Apache License 2.0, which is\n"
        "in /usr/share/common-licenses/Apache-2.0. The terms of the libraries that it is linked\n"
        f"with are in /usr/{LICENCES}.\n\n" + (documents / "LICENSE-MIT").read_text()
    )
    overrides = prefix / "share/lintian/overrides"
    overrides.mkdir(parents=True)
    (overrides / "softgen").write_text(LINTIAN_OVERRIDES)


def write_deb(stage: Path, version: str, maintainer: str, dist: Path) -> Path:
    """Write the Debian package. This changes the staged installation."""
    follow_debian_policy(stage / "usr", version, maintainer)
    architecture = output("dpkg", "--print-architecture").strip()
    major, minor = glibc_needed(stage / "usr")
    fields = {
        "Package": "softgen",
        "Version": version,
        "Architecture": architecture,
        "Maintainer": maintainer,
        "Section": "devel",
        "Priority": "optional",
        "Installed-Size": sum(path.stat().st_size for path in files(stage)) // 1024,
        "Depends": f"libc6 (>= {major}.{minor}), libgcc-s1, ocl-icd-libopencl1 | libopencl1",
        "Description": f"{SUMMARY}\n Programs see it under `softgen run` or after `softgen register`.",
    }
    checksums = "".join(
        f"{hashlib.md5(file.read_bytes()).hexdigest()}  {file.relative_to(stage)}\n"
        for file in files(stage)
    )
    control = stage / "DEBIAN"
    control.mkdir(mode=0o755)
    (control / "md5sums").write_text(checksums)
    (control / "triggers").write_text("activate-noawait ldconfig\n")
    (control / "control").write_text("".join(f"{key}: {text}\n" for key, text in fields.items()))
    path = dist / f"softgen_{version}_{architecture}.deb"
    output("dpkg-deb", "--root-owner-group", "-Zgzip", "-z6", "--build", stage, path)
    return path


def write_tarball(prefix: Path, version: str, dist: Path) -> Path:
    def owned_by_root(entry: tarfile.TarInfo) -> tarfile.TarInfo:
        entry.uid = entry.gid = 0
        entry.uname = entry.gname = "root"
        return entry

    name = f"softgen-{version}-{platform.machine()}-linux"
    path = dist / f"{name}.tar.gz"
    with tarfile.open(path, "w:gz", compresslevel=6) as archive:
        archive.add(prefix, name, filter=owned_by_root)
    return path


def write_wheel(prefix: Path, version: str, dist: Path, compression_level: int = 6) -> Path:
    major, minor = glibc_needed(prefix)
    tag = f"py3-none-manylinux_{major}_{minor}_{platform.machine()}"
    data = f"softgen-{version}.data"
    info = f"softgen-{version}.dist-info"
    members = {}
    for file in files(prefix):
        name = file.relative_to(prefix)
        destination = f"scripts/{name.name}" if name.parent.name == "bin" else f"data/{name}"
        members[f"{data}/{destination}"] = file.read_bytes()
    members[PLUGIN.name] = PLUGIN.read_bytes()
    members[f"{info}/entry_points.txt"] = f"[pytest11]\nsoftgen = {PLUGIN.stem}\n".encode()
    members[f"{info}/METADATA"] = (
        f"Metadata-Version: 2.1\nName: softgen\nVersion: {version}\nSummary: {SUMMARY}\n"
        "License: MIT OR Apache-2.0\n"
    ).encode()
    members[f"{info}/WHEEL"] = (
        f"Wheel-Version: 1.0\nGenerator: softgen\nRoot-Is-Purelib: false\nTag: {tag}\n"
    ).encode()

    record = ""
    for member, content in members.items():
        digest = base64.urlsafe_b64encode(hashlib.sha256(content).digest()).decode().rstrip("=")
        record += f"{member},sha256={digest},{len(content)}\n"
    members[f"{info}/RECORD"] = f"{record}{info}/RECORD,,\n".encode()

    path = dist / f"softgen-{version}-{tag}.whl"
    with zipfile.ZipFile(path, "w") as archive:
        for member, content in members.items():
            entry = zipfile.ZipInfo(member)
            entry.external_attr = (0o100755 if "/scripts/" in member else 0o100644) << 16
            archive.writestr(entry, content, zipfile.ZIP_DEFLATED, compression_level)
    return path


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("stage", type=Path, help="DESTDIR of `make install PREFIX=/usr`")
    parser.add_argument("dist", type=Path, help="where to write the packages")
    parser.add_argument("maintainer", help="the Debian package's maintainer, as NAME <ADDRESS>")
    arguments = parser.parse_args()
    stage = arguments.stage
    dist = arguments.dist
    prefix = stage / "usr"
    version = output(prefix / "bin/softgen", "--version").split()[-1]
    dist.mkdir(parents=True, exist_ok=True)

    add_licences(prefix)
    with tempfile.TemporaryDirectory() as scratch:
        copy = shutil.copytree(stage, Path(scratch) / "stage")
        print(write_deb(copy, version, arguments.maintainer, dist))
    # A tarball or a wheel can be installed anywhere, so it cannot carry an .icd file, which holds
    # the driver's absolute path.
    shutil.rmtree(prefix / "share/softgen")
    print(write_tarball(prefix, version, dist))
    print(write_wheel(prefix, version, dist))


if __name__ == "__main__":
    main()
