//! Says what each built-in does with the lanes of a GPU's hardware thread. The estimate of a
//! kernel's SIMD width rests on this.

use super::{Body, Builtin, Operands, pattern};
use rustc_hash::FxHashMap;
use std::sync::LazyLock;

/// Whether the work-items of a sub-group get the same result from a call.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Agreement {
    Always,
    IfArgumentsAgree,
    Never,
}

/// How Intel's compiler passes values between work-items for a call, where that narrows a kernel.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Exchange {
    None,
    /// It uses a shuffle, or a block read or write.
    Shuffle,
    WorkGroupScan,
    /// It uses a loop in which the work-items take different numbers of turns.
    SharedLoop,
}

#[rustfmt::skip]
const ROWS: &[(&str, (Agreement, Exchange))] = &[
    ("get_{global,local}_{,linear_}id get_sub_group_local_id get_sub_group_{eq,ge,gt,le,lt}_mask
      sub_group_{elect,inverse_ballot} sub_group_ballot_{in,ex}clusive_scan
      {,intel_}sub_group_scan_{in,ex}clusive_{add,min,max}
      sub_group_non_uniform_scan_{in,ex}clusive_{add,mul,min,max}
      sub_group_non_uniform_scan_{in,ex}clusive_{,logical_}{and,or,xor}", (Agreement::Never, Exchange::None)),
    ("{sub,work}_group_{all,any} {sub,intel_sub,work}_group_reduce_{add,min,max} work_group_broadcast
      sub_group_ballot sub_group_non_uniform_{all,any} sub_group_non_uniform_reduce_{add,mul,min,max}
      sub_group_non_uniform_reduce_{,logical_}{and,or,xor}", (Agreement::Always, Exchange::None)),
    ("{,intel_}sub_group_broadcast sub_group_broadcast_first sub_group_non_uniform_{broadcast,all_equal}",
        (Agreement::Always, Exchange::Shuffle)),
    ("{,intel_}sub_group_shuffle{,_xor,_up,_down}
      intel_sub_group_block_{read,write}{,_ul}{,2,4,8}
      intel_sub_group_{,media_}block_{read,write}_ui{,2,4,8}
      intel_sub_group_{,media_}block_{read,write}_{uc,us}{,2,4,8,16}", (Agreement::Never, Exchange::Shuffle)),
    ("work_group_scan_{in,ex}clusive_{add,min,max}", (Agreement::Never, Exchange::WorkGroupScan)),
    ("async_work_group_{,strided_}copy", (Agreement::Always, Exchange::SharedLoop)),
];

static BY_NAME: LazyLock<FxHashMap<String, &(Agreement, Exchange)>> =
    LazyLock::new(|| pattern::index(ROWS));

impl Builtin {
    pub fn agreement(self) -> Agreement {
        match (BY_NAME.get(self.name), self.properties.body) {
            (Some(&&(agreement, _)), _) => agreement,
            (None, Body::Atomic(_)) => Agreement::Never,
            (None, _) if self.properties.operands == Operands::Matrices => Agreement::Never,
            (None, _) => Agreement::IfArgumentsAgree,
        }
    }

    pub fn exchange(self) -> Exchange {
        BY_NAME.get(self.name).map_or(Exchange::None, |row| row.1)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_name_is_that_of_a_built_in() {
        for name in BY_NAME.keys() {
            assert!(Builtin::named(name).is_some(), "{name}");
        }
    }
}
