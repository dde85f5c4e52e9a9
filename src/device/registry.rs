//! The built-in devices: every chip under every driver that accepts it.

use super::description::{ChipEntry, Overrides};
use super::driver::Driver;
use super::gpu::Device;
use super::units::GIB;
use super::{drivers, implemented};

/// A chip under one driver.
#[derive(Clone, Copy, Debug)]
pub struct Chip {
    pub driver: &'static Driver,
    pub entry: ChipEntry,
}

/// Returns every chip under every driver that accepts it, in the order of the table of drivers.
pub fn chips() -> impl Iterator<Item = Chip> {
    drivers::ALL.iter().copied().flat_map(chips_of)
}

fn chips_of(driver: &'static Driver) -> impl Iterator<Item = Chip> {
    let entries = driver.release.chips().into_iter();
    entries.map(move |entry| Chip { driver, entry })
}

/// Returns the chips under the drivers that are called `driver_name`, or under all drivers.
fn chips_under(driver_name: Option<&str>) -> impl Iterator<Item = Chip> {
    chips().filter(move |chip| driver_name.is_none_or(|name| chip.driver.is_called(name)))
}

/// Returns a chip under the first driver that accepts it and, if one is given, has that name.
pub(super) fn find(pci_id: u16, driver_name: Option<&str>) -> Option<Chip> {
    chips_under(driver_name).find(|chip| chip.entry.pci_id == pci_id)
}

impl Chip {
    pub fn spec(&self) -> String {
        format!("{:#06x}@{}", self.entry.pci_id, self.driver.name)
    }

    /// Returns the device as softgen offers it, with only what softgen implements.
    pub fn device(&self, overrides: Overrides) -> Device {
        let mut device = self.real_device(overrides);
        implemented::restrict(&mut device);
        device
    }

    /// Returns the device with everything that its real driver reports.
    pub fn real_device(&self, overrides: Overrides) -> Device {
        let description = self.driver.release.describe(&self.entry, overrides, ram());
        let mut device = Device {
            identity: Default::default(),
            spec: self.spec(),
            index: 0,
            driver: self.driver,
            pci_id: self.entry.pci_id,
            generation: self.entry.generation,
            template: self.entry.template,
            version: description.version,
            platform_info: description.platform_info,
            info: description.info,
            extensions: description.extensions,
            features: Vec::new(),
            built_in_kernels: Vec::new(),
            image_formats: description.image_formats,
            queue_families: description.queue_families,
            scratch_size: description.scratch_size,
            simd: description.simd,
            threads_per_subslice: description.threads_per_subslice,
        };
        if overrides.xmx == Some(false) {
            device.hide_matrix_units();
        }
        device.derive_lists();
        device
    }
}

/// Returns the amount of RAM from which memory sizes are computed. It is the host's, but no more
/// than a PC with such a GPU usually has.
fn ram() -> u64 {
    // SAFETY: `sysconf` has no preconditions.
    let read = |name| u64::try_from(unsafe { libc::sysconf(name) }).ok();
    let host = read(libc::_SC_PHYS_PAGES).zip(read(libc::_SC_PAGESIZE));
    host.map_or(u64::MAX, |(pages, size)| pages * size)
        .min(16 * GIB)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::device::drivers::NEO_22_43;
    use crate::device::generation::Generation;
    use crate::device::neo;
    use std::collections::BTreeSet;

    /// A made-up release that lists an extension which softgen does not implement.
    const LATER_NEO: Driver<neo::Release> = Driver {
        name: "neo-99",
        aliases: &["neo"],
        release: neo::Release {
            driver_version: "99.1",
            extensions: |_| vec!["cl_khr_icd".into(), "cl_example_warp_drive".into()],
            ..NEO_22_43.release
        },
        ..NEO_22_43
    };

    #[test]
    fn a_new_release_inherits_its_rules_and_reports_only_what_is_implemented() {
        let chip = chips_of(&LATER_NEO).next().unwrap();
        let real = chip.real_device(Overrides::default());
        assert!(real.has_extension("cl_example_warp_drive"));

        let device = chip.device(Overrides::default());
        assert_eq!(device.spec, "0x1602@neo-99");
        assert_eq!(device.info.driver_version, "99.1");
        assert_eq!(device.driver.rules.default_simd_width, 32);
        assert_eq!(device.extensions, ["cl_khr_icd"]);
        assert_eq!(device.platform_info.extensions, ["cl_khr_icd"]);
    }

    #[test]
    fn the_spec_of_each_chip_selects_that_chip() {
        for chip in chips() {
            let found = find(chip.entry.pci_id, Some(chip.driver.name)).unwrap();
            assert_eq!(found.spec(), chip.spec());
            assert_eq!(found.entry.template, chip.entry.template);
        }
        let names = BTreeSet::from_iter(drivers::names());
        assert_eq!(names.len(), drivers::ALL.len());
    }

    #[test]
    fn the_typical_chip_of_each_generation_belongs_to_it() {
        for &generation in Generation::ALL {
            let chip = find(generation.typical_chip(), None).unwrap();
            assert_eq!(chip.entry.generation, generation);
        }
    }

    /// The integration tests use each name that a built-in device reports, so this ties the list of
    /// what is implemented to those tests.
    #[test]
    fn some_built_in_device_reports_each_implemented_name() {
        let devices = chips().map(|chip| chip.device(Overrides::default()));
        let reported: BTreeSet<String> = devices
            .flat_map(|device| [device.extensions, device.features, device.built_in_kernels])
            .flatten()
            .collect();
        let lists = [
            implemented::EXTENSIONS,
            implemented::FEATURES,
            implemented::BUILT_IN_KERNELS,
        ];
        let listed = lists.concat().into_iter().map(String::from).collect();
        assert_eq!(reported, listed);
    }
}
