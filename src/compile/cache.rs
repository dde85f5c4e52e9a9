//! The disk cache of the compiler's answers. Whatever goes wrong here costs only time.
//!
//! An entry is the file `S/KEY`, where `KEY` is a digest in hexadecimal and the shard `S` is its
//! first digit. It holds a checksum of key and value, then the value. It is written under another
//! name and renamed, so processes share the folder without locks and may die at any point.

use blake3::Hash;
use softgen_abi::wire::MAX_MESSAGE_SIZE;
use std::fs::{self, DirBuilder, File, Metadata};
use std::io::{self, Read, Write};
use std::os::unix::fs::{DirBuilderExt, MetadataExt, OpenOptionsExt};
use std::path::{Path, PathBuf};
use std::sync::LazyLock;
use std::time::{Duration, SystemTime};
use std::{env, path, process};

const DEFAULT_LIMIT_MIB: u64 = 1024;
const SHARDS: u64 = 16;
/// The resolution of an entry's time of last use, and the age at which a partial one is abandoned.
const HOUR: Duration = Duration::from_secs(3600);

struct Cache {
    folder: PathBuf,
    /// In bytes.
    limit: u64,
}

static CACHE: LazyLock<Option<Cache>> = LazyLock::new(|| {
    let variable = |name| {
        env::var_os(name)
            .filter(|value| !value.is_empty())
            .map(PathBuf::from)
    };
    let base = |name, rest| {
        variable(name)
            .filter(|path| path.is_absolute())
            .map(|path| path.join(rest))
    };
    let folder = variable("SOFTGEN_CACHE_DIR")
        .or_else(|| base("XDG_CACHE_HOME", "softgen"))
        .or_else(|| base("HOME", ".cache/softgen"))
        .filter(|folder| folder != Path::new("off"))?;
    let mebibytes = env::var("SOFTGEN_CACHE_SIZE").map_or(DEFAULT_LIMIT_MIB, |text| {
        text.parse().unwrap_or_else(|_| {
            log::error!(
                "SOFTGEN_CACHE_SIZE is '{text}', not a number of MiB; using {DEFAULT_LIMIT_MIB}"
            );
            DEFAULT_LIMIT_MIB
        })
    });
    Some(Cache {
        folder: path::absolute(folder).ok()?,
        limit: mebibytes.saturating_mul(1 << 20),
    })
});

pub(super) fn get(key: &Hash) -> Option<Vec<u8>> {
    let path = CACHE.as_ref()?.path(key);
    let flags = libc::O_NONBLOCK | libc::O_NOFOLLOW;
    let mut file = File::options()
        .read(true)
        .custom_flags(flags)
        .open(&path)
        .ok()?;
    let metadata = file.metadata().ok()?;
    // An entry is machine code that we run, so nobody else may have had a hand in it.
    // SAFETY: `geteuid` has no preconditions.
    let ours = metadata.uid() == unsafe { libc::geteuid() } && metadata.mode() & 0o022 == 0;
    if !ours || !metadata.is_file() || metadata.len() > MAX_MESSAGE_SIZE as u64 {
        return None;
    }
    let (mut stored, mut value) = ([0; 32], Vec::new());
    file.read_exact(&mut stored)
        .and_then(|()| file.read_to_end(&mut value))
        .ok()?;
    if checksum(key, &value) != stored {
        log::info!("the cache entry {} is damaged", path.display());
        return None;
    }
    if age(&metadata) > HOUR {
        let _ = file.set_modified(SystemTime::now());
    }
    Some(value)
}

pub(super) fn put(key: &Hash, value: &[u8]) {
    if let Some(cache) = CACHE.as_ref()
        && let Err(error) = cache.put(key, value)
    {
        log::info!(
            "cannot add to the cache in {}: {error}",
            cache.folder.display()
        );
    }
}

impl Cache {
    fn path(&self, key: &Hash) -> PathBuf {
        let name = key.to_hex();
        self.folder.join(&name[..1]).join(name.as_str())
    }

    fn put(&self, key: &Hash, value: &[u8]) -> io::Result<()> {
        let (size, share) = (32 + value.len() as u64, self.limit / SHARDS);
        if size > share.min(largest_file()) {
            return Err(io::ErrorKind::FileTooLarge.into());
        }
        let path = self.path(key);
        let shard = path.parent().expect("entries lie in shards");
        DirBuilder::new()
            .recursive(true)
            .mode(0o700)
            .create(shard)?;
        let now = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default();
        let partial = path.with_extension(format!("{}-{}", process::id(), now.as_nanos()));
        let mut file = File::options()
            .write(true)
            .create_new(true)
            .mode(0o600)
            .open(&partial)?;
        file.write_all(&[checksum(key, value).as_bytes(), value].concat())
            .and_then(|()| fs::rename(&partial, &path))
            .inspect_err(|_| drop(fs::remove_file(&partial)))?;

        // Listing a full shard takes milliseconds, so it is done by lot: on average once for each
        // sixteenth of its share that is written.
        let lot = u64::from_le_bytes(*key.as_bytes().last_chunk().expect("a key has 32 bytes"));
        if lot % (share / 16 + 1) < size {
            trim(shard, share - share / 4);
        }
        Ok(())
    }

    fn files(&self) -> impl Iterator<Item = (PathBuf, Metadata)> {
        (0..SHARDS).flat_map(|shard| files(&self.folder.join(format!("{shard:x}"))))
    }
}

fn checksum(key: &Hash, value: &[u8]) -> Hash {
    blake3::keyed_hash(key.as_bytes(), value)
}

/// Writing beyond this would raise SIGXFSZ in the host.
fn largest_file() -> u64 {
    let mut limit = libc::rlimit {
        rlim_cur: 0,
        rlim_max: 0,
    };
    // SAFETY: `limit` is valid for writing.
    unsafe { libc::getrlimit(libc::RLIMIT_FSIZE, &mut limit) };
    limit.rlim_cur
}

fn age(metadata: &Metadata) -> Duration {
    let modified = metadata.modified().ok();
    modified
        .and_then(|time| time.elapsed().ok())
        .unwrap_or_default()
}

/// The entries of a shard, whole or partial. Files with other names are not ours to count or remove.
fn files(shard: &Path) -> Vec<(PathBuf, Metadata)> {
    let entries = fs::read_dir(shard).into_iter().flatten().flatten();
    let ours = entries.filter_map(|entry| {
        let path = entry.path();
        Hash::from_hex(path.file_stem()?.as_encoded_bytes()).ok()?;
        Some((path, entry.metadata().ok()?))
    });
    ours.collect()
}

/// Keeps the entries used last, up to `budget` bytes.
fn trim(shard: &Path, budget: u64) {
    let mut files = files(shard);
    files.sort_by_cached_key(|(_, metadata)| age(metadata));
    let mut total = 0;
    for (path, metadata) in files {
        let is_first = total == 0;
        total += metadata.len();
        let abandoned = path.extension().is_some() && age(&metadata) > HOUR;
        if abandoned || (total > budget && !is_first) {
            let _ = fs::remove_file(path);
        }
    }
}

pub struct Usage {
    pub folder: PathBuf,
    pub entries: usize,
    pub bytes: u64,
    pub limit: u64,
}

/// `None` if the cache is off.
pub fn usage() -> Option<Usage> {
    let cache = CACHE.as_ref()?;
    let sizes: Vec<u64> = cache.files().map(|(_, metadata)| metadata.len()).collect();
    Some(Usage {
        folder: cache.folder.clone(),
        entries: sizes.len(),
        bytes: sizes.iter().sum(),
        limit: cache.limit,
    })
}

pub fn clear() -> io::Result<()> {
    for (path, _) in CACHE.iter().flat_map(Cache::files) {
        match fs::remove_file(path) {
            Err(error) if error.kind() != io::ErrorKind::NotFound => return Err(error),
            _ => (),
        }
    }
    Ok(())
}
