//! Positions in the kernel's source.
//!
//! A [`Function`](super::Function) gives each instruction a [`Location`] in a side table, so that
//! two equal computations from different lines still compare equal and can be shared.

use std::num::NonZeroU32;
use std::ops::Index;

/// A position in the source, with the chain of calls through which it was inlined.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Location(NonZeroU32);

/// The number of a source file in a [`SourceMap`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct FileId(u32);

/// The number of a source function in a [`SourceMap`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct FunctionId(u32);

/// A function as the source declares it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct SourceFunction {
    pub name: String,
    pub file: FileId,
    pub line: u32,
}

/// What a [`Location`] stands for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct LocationData {
    /// The function whose body holds this position.
    pub function: FunctionId,
    /// The file differs from the function's after an `#include` or `#line` in the body.
    pub file: FileId,
    /// Lines and columns count from 1, and are 0 if they are not known.
    pub line: u32,
    pub column: u32,
    /// The call that was inlined. It is `None` in the kernel's own body.
    pub inlined_at: Option<Location>,
}

/// The files, functions and positions that a kernel's instructions refer to.
///
/// It is empty for a program without line information, such as a SPIR binary. Otherwise its first
/// location is the kernel's own declaration, and a call always comes before the locations that
/// were inlined at it.
#[derive(Clone, Debug, Default)]
pub struct SourceMap {
    files: Vec<String>,
    functions: Vec<SourceFunction>,
    locations: Vec<LocationData>,
}

impl SourceMap {
    /// Returns the number of the file called `name`, and adds the file if it is new.
    pub fn add_file(&mut self, name: &str) -> FileId {
        let known = self.files.iter().position(|file| file == name);
        FileId(known.unwrap_or_else(|| {
            self.files.push(name.into());
            self.files.len() - 1
        }) as u32)
    }

    pub fn add_function(&mut self, function: SourceFunction) -> FunctionId {
        self.functions.push(function);
        FunctionId(self.functions.len() as u32 - 1)
    }

    pub fn add_location(&mut self, data: LocationData) -> Location {
        self.locations.push(data);
        Location::from_index(self.locations.len() - 1)
    }

    /// The kernel's declaration, which also stands for code that belongs to no statement.
    pub fn kernel_location(&self) -> Option<Location> {
        (!self.locations.is_empty()).then(|| Location::from_index(0))
    }

    pub fn files(&self) -> impl ExactSizeIterator<Item = (FileId, &str)> {
        let files = self.files.iter().enumerate();
        files.map(|(index, name)| (FileId(index as u32), name.as_str()))
    }

    pub fn functions(&self) -> impl ExactSizeIterator<Item = (FunctionId, &SourceFunction)> {
        let functions = self.functions.iter().enumerate();
        functions.map(|(index, function)| (FunctionId(index as u32), function))
    }

    pub fn locations(&self) -> impl ExactSizeIterator<Item = Location> + use<> {
        (0..self.locations.len()).map(Location::from_index)
    }

    /// `location` and then each call that it was inlined at, ending in the kernel's body.
    pub fn call_chain(&self, location: Location) -> impl Iterator<Item = &LocationData> {
        std::iter::successors(Some(&self[location]), |data| Some(&self[data.inlined_at?]))
    }
}

impl Location {
    fn from_index(index: usize) -> Self {
        Self(NonZeroU32::MIN.saturating_add(index as u32))
    }

    pub fn index(self) -> usize {
        self.0.get() as usize - 1
    }
}

impl FileId {
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

impl FunctionId {
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

impl Index<Location> for SourceMap {
    type Output = LocationData;

    fn index(&self, location: Location) -> &LocationData {
        &self.locations[location.index()]
    }
}

impl Index<FileId> for SourceMap {
    type Output = str;

    fn index(&self, file: FileId) -> &str {
        &self.files[file.index()]
    }
}

impl Index<FunctionId> for SourceMap {
    type Output = SourceFunction;

    fn index(&self, function: FunctionId) -> &SourceFunction {
        &self.functions[function.index()]
    }
}
