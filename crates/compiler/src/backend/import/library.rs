//! The operations of `builtins/intrinsics.h`.

use super::values::{is_half, is_pointer};
use super::*;
use crate::backend::prepare::{ID_FUNCTION, IDS, library_name};

/// In the order of the header's constants.
const LANE_OPERATIONS: [Bin; 11] = {
    use Bin::*;
    [Add, Mul, And, Or, Xor, SMin, SMax, UMin, UMax, FMin, FMax]
};

impl<'m> Importer<'_, 'm> {
    pub fn library_call(&mut self, call: llvm::Value<'m>, symbol: &str) -> Result<Vec<Value>> {
        let args: Vec<_> = call.arguments().collect();
        let constant = |index: usize| {
            args[index]
                .as_u64()
                .map(|value| value as usize)
                .ok_or_else(|| unsupported(call))
        };
        let types = self.types(call.ty())?;
        if symbol.starts_with(ID_FUNCTION) {
            let id = *IDS.get(constant(0)?).ok_or_else(|| unsupported(call))?;
            return Ok(vec![self.b().op(
                Op::Id(id, constant(1)? as u8),
                types[0],
                &[],
            )]);
        }
        let undefined = || {
            Error::new(format!(
                "the function `{symbol}` is not defined, or calls itself"
            ))
        };
        let name = library_name(symbol).ok_or_else(undefined)?;
        match name {
            "barrier" | "lane_barrier" => {
                self.b().op(
                    if name == "barrier" {
                        Op::Barrier
                    } else {
                        Op::LaneBarrier
                    },
                    Ty::Void,
                    &[],
                );
                Ok(Vec::new())
            }
            "first" | "shuffle" | "ballot" => {
                let op = match name {
                    "first" => Op::First,
                    "shuffle" => Op::Shuffle,
                    _ => Op::Ballot,
                };
                let lane = args.get(1).map(|&lane| self.scalar(lane)).transpose()?;
                let parts = self.parts(args[0])?.into_iter().zip(types);
                Ok(parts
                    .map(|(part, ty)| {
                        self.b()
                            .masked(op, ty, &[&[part], lane.as_slice()].concat())
                    })
                    .collect())
            }
            "reduce" | "scan" => {
                let op = match (
                    *LANE_OPERATIONS
                        .get(constant(0)?)
                        .ok_or_else(|| unsupported(call))?,
                    types[0].is_float() || is_half(call.ty()),
                ) {
                    (Bin::Add, true) => Bin::FAdd,
                    (Bin::Mul, true) => Bin::FMul,
                    (op, _) => op,
                };
                let op = if name == "reduce" {
                    Op::Reduce(op)
                } else {
                    Op::Scan(op)
                };
                self.each(call, &args[1..], |b, args| {
                    b.masked(op, b.ty(args[0]), args)
                })
            }
            "image_field" => {
                let (image, field) = (self.parts(args[0])?, constant(1)? as u8);
                Ok(vec![self.b().op(
                    Op::Surface(Field::Image(field)),
                    I32,
                    &image[..1],
                )])
            }
            "surface" => {
                let index = self.b().f.constant(I32, constant(0)? as u64);
                Ok(vec![index, self.b().f.constant(types[1], 0)])
            }
            "probe" => {
                let parts = args.iter().map(|&arg| self.parts(arg));
                let mut parts = parts.collect::<Result<Vec<_>>>()?.concat();
                parts.push(self.b().op(Op::Id(Id::LocalLinear, 0), I32, &[]));
                self.b().masked(Op::Probe, Ty::Void, &parts);
                Ok(Vec::new())
            }
            "host_call" => {
                let args: Vec<Value> = args
                    .iter()
                    .map(|&arg| self.scalar(arg))
                    .collect::<Result<_>>()?;
                Ok(vec![self.b().masked(Op::HostCall, I64, &args)])
            }
            _ if name.starts_with("cast")
                && (is_pointer(args[0].ty()) || is_pointer(call.ty())) =>
            {
                self.reinterpret(args[0], call.ty())
            }
            _ => Err(undefined()),
        }
    }
}
