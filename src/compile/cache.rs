//! The disk cache of the compiler's answers. Whatever goes wrong here costs only time.
//!
//! An entry is the file `S/KEY`, where `KEY` is a digest in hexadecimal and the shard `S` is its
//! first digit. It holds a checksum of key and value, then the value. It is written under another
//! name and renamed, so processes share the folder without locks and may die at any point.

use blake3::Hash;
use softgen_abi::wire::MAX_MESSAGE_SIZE;
use softgen_abi::{rlimit, settings};
use std::fs::{self, DirBuilder, File, Metadata};
use std::io::{self, Read, Write};
use std::os::unix::fs::{DirBuilderExt, MetadataExt, OpenOptionsExt};
use std::path::{Path, PathBuf};
use std::sync::LazyLock;
use std::time::{Duration, SystemTime};
use std::{env, path, process};

const SHARDS: u64 = 16;
/// A hit renews an entry's modification time, which stands for its last use, at most this often.
const TOUCH_INTERVAL: Duration = Duration::from_secs(3600);
/// A partial entry of this age was left by a process that died.
const ABANDONED_AFTER: Duration = Duration::from_secs(3600);

struct Cache {
    folder: PathBuf,
    /// The size limit, in bytes.
    limit: u64,
}

/// The process's cache, or `None` if it is off or has no folder.
static CACHE: LazyLock<Option<Cache>> = LazyLock::new(|| {
    let folder_under = |variable, subfolder| {
        let base = PathBuf::from(env::var_os(variable)?);
        base.is_absolute().then(|| base.join(subfolder))
    };
    let folder = settings::CACHE_DIR
        .get()
        .clone()
        .or_else(|| folder_under("XDG_CACHE_HOME", "softgen"))
        .or_else(|| folder_under("HOME", ".cache/softgen"))
        .filter(|folder| folder != Path::new("off"))?;
    Some(Cache {
        folder: path::absolute(folder).ok()?,
        limit: settings::CACHE_SIZE.get().saturating_mul(1 << 20),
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
    // An entry is machine code that we run, so no other user may have been able to write it.
    // SAFETY: `geteuid` has no preconditions.
    let is_private = metadata.uid() == unsafe { libc::geteuid() } && metadata.mode() & 0o022 == 0;
    if !is_private || !metadata.is_file() || metadata.len() > MAX_MESSAGE_SIZE as u64 {
        return None;
    }
    let mut stored_checksum = [0; 32];
    let mut value = Vec::new();
    file.read_exact(&mut stored_checksum)
        .and_then(|()| file.read_to_end(&mut value))
        .ok()?;
    if checksum(key, &value) != stored_checksum {
        log::info!("the cache entry {} is damaged", path.display());
        return None;
    }
    if age(&metadata) > TOUCH_INTERVAL {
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
        let size = 32 + value.len() as u64;
        let shard_limit = self.limit / SHARDS;
        if size > shard_limit {
            return Err(io::ErrorKind::FileTooLarge.into());
        }
        rlimit::check_file_size(size)?;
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

        // Listing a full shard takes milliseconds, so the key decides at random when to do it: on
        // average once for each sixteenth of the shard's limit that is written.
        let random = u64::from_le_bytes(*key.as_bytes().last_chunk().expect("a key has 32 bytes"));
        if random % (shard_limit / 16 + 1) < size {
            trim(shard, shard_limit - shard_limit / 4);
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

fn age(metadata: &Metadata) -> Duration {
    let modified = metadata.modified().ok();
    modified
        .and_then(|time| time.elapsed().ok())
        .unwrap_or_default()
}

/// Lists the entries of a shard, whole or partial. Files with other names belong to someone else,
/// and are neither counted nor removed.
fn files(shard: &Path) -> Vec<(PathBuf, Metadata)> {
    let entries = fs::read_dir(shard).into_iter().flatten().flatten();
    let ours = entries.filter_map(|entry| {
        let path = entry.path();
        Hash::from_hex(path.file_stem()?.as_encoded_bytes()).ok()?;
        Some((path, entry.metadata().ok()?))
    });
    ours.collect()
}

/// Removes abandoned entries, and the least recently used ones beyond `budget` bytes.
fn trim(shard: &Path, budget: u64) {
    let mut files = files(shard);
    files.sort_by_cached_key(|(_, metadata)| age(metadata));
    let mut total = 0;
    for (path, metadata) in files {
        let is_newest = total == 0;
        total += metadata.len();
        let abandoned = path.extension().is_some() && age(&metadata) > ABANDONED_AFTER;
        if abandoned || (total > budget && !is_newest) {
            let _ = fs::remove_file(path);
        }
    }
}

/// What the cache holds. Sizes are in bytes.
pub struct Usage {
    pub folder: PathBuf,
    pub entries: usize,
    pub bytes: u64,
    pub limit: u64,
}

/// Returns what the cache holds, or `None` if it is off.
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
