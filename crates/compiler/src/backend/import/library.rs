//! Translates the calls of primitives, which are what remains of built-ins after inlining.

use super::values::{is_half, is_pointer};
use super::*;
use crate::builtin::{IdQuery, ImageField, LaneOperation, Primitive};
use softgen_abi::frame::{ImageLayout, STOP_SURFACE};
use softgen_abi::service::AddressSpace;
use std::mem::offset_of;

impl<'m> Importer<'_, 'm> {
    /// Translates a call of `symbol`, which is not one of LLVM's intrinsics.
    pub fn library_call(&mut self, call: llvm::Value<'m>, symbol: &str) -> Result<Vec<Value>> {
        let args: Vec<_> = call.arguments().collect();
        let constant = |index: usize| args[index].as_u64().ok_or_else(|| unsupported(call));
        let types = self.types(call.ty())?;
        let undefined = || Error::new(format!("the function `{symbol}` is not defined"));
        match Primitive::of_symbol(symbol).ok_or_else(undefined)? {
            Primitive::ReadId => {
                let id = IdQuery::from_number(constant(0)?).and_then(id_for);
                let op = Op::Id(id.ok_or_else(|| unsupported(call))?, constant(1)? as u8);
                Ok(vec![self.b().op(op, types[0], &[])])
            }
            Primitive::Barrier => {
                self.b().op(Op::Barrier, Ty::Void, &[]);
                Ok(Vec::new())
            }
            Primitive::LaneBarrier => {
                self.b().op(Op::LaneBarrier, Ty::Void, &[]);
                Ok(Vec::new())
            }
            Primitive::Stop => {
                self.b().masked(Op::Abort, Ty::Void, &[]);
                Ok(Vec::new())
            }
            Primitive::First => self.exchange(Op::First, &args, types),
            Primitive::Shuffle => self.exchange(Op::Shuffle, &args, types),
            Primitive::Ballot => self.exchange(Op::Ballot, &args, types),
            primitive @ (Primitive::Reduce | Primitive::Scan) => {
                let operation = LaneOperation::from_number(constant(0)?);
                let is_float = types[0].is_float() || is_half(call.ty());
                let op = binary_op(operation.ok_or_else(|| unsupported(call))?, is_float);
                let op = match primitive {
                    Primitive::Reduce => Op::Reduce(op),
                    _ => Op::Scan(op),
                };
                self.each(call, &args[1..], |b, args| {
                    b.masked(op, b.ty(args[0]), args)
                })
            }
            Primitive::ImageField if is_pointer(args[0].ty()) => {
                let field = ImageField::from_number(constant(1)?);
                let word = word_in_layout(field.ok_or_else(|| unsupported(call))?);
                let surface = self.parts(args[0])?[0];
                let op = Op::Surface(Field::Image(word));
                Ok(vec![self.b().op(op, I32, &[surface])])
            }
            Primitive::ToSpace if is_pointer(args[0].ty()) => {
                let space = AddressSpace::from_number(constant(1)? as u32);
                self.pointer_into(args[0], space.ok_or_else(|| unsupported(call))?)
            }
            Primitive::Surface if constant(0)? == STOP_SURFACE.into() => {
                let index = self.b().f.constant(I32, constant(0)?);
                Ok(vec![index, self.b().f.constant(types[1], 0)])
            }
            Primitive::Probe => {
                let parts = args.iter().map(|&arg| self.parts(arg));
                let mut parts = parts.collect::<Result<Vec<_>>>()?.concat();
                parts.push(self.b().op(Op::Id(Id::LocalLinear, 0), I32, &[]));
                self.b().masked(Op::Probe, Ty::Void, &parts);
                Ok(Vec::new())
            }
            Primitive::Count if args[1].is_zero() => Ok(Vec::new()),
            Primitive::Count => {
                let operands = [self.f.constant(I32, constant(0)?), self.scalar(args[1])?];
                self.b().masked(Op::Count, Ty::Void, &operands);
                Ok(Vec::new())
            }
            Primitive::LoadTags => self.load_tags(call),
            Primitive::StoreTags => self.store_tags(call),
            Primitive::ClearTags => self.clear_tags(call),
            Primitive::HostCall => {
                let args = args.iter().map(|&arg| self.scalar(arg));
                let args: Vec<Value> = args.collect::<Result<_>>()?;
                Ok(vec![self.b().masked(Op::HostCall, I64, &args)])
            }
            Primitive::Cast if is_pointer(args[0].ty()) || is_pointer(call.ty()) => {
                self.reinterpret(args[0], call.ty())
            }
            // No valid call of these is left once the kernel has been prepared.
            Primitive::Cast
            | Primitive::ImageField
            | Primitive::Id
            | Primitive::Marker
            | Primitive::PollSite
            | Primitive::Statement
            | Primitive::HasFma
            | Primitive::ToSpace
            | Primitive::Surface => Err(undefined()),
        }
    }

    /// Applies `op`, which moves values between lanes, to each scalar of the first argument. A
    /// second argument names a lane.
    fn exchange(&mut self, op: Op, args: &[llvm::Value<'m>], types: Vec<Ty>) -> Result<Vec<Value>> {
        let lane = args.get(1).map(|&lane| self.scalar(lane)).transpose()?;
        let parts = self.parts(args[0])?.into_iter().zip(types);
        let results = parts.map(|(part, ty)| {
            let operands = [&[part], lane.as_slice()].concat();
            self.b().masked(op, ty, &operands)
        });
        Ok(results.collect())
    }
}

fn id_for(query: IdQuery) -> Option<Id> {
    Some(match query {
        IdQuery::GlobalId => Id::Global,
        IdQuery::LocalId => Id::Local,
        IdQuery::GroupId => Id::Group,
        IdQuery::GlobalSize => Id::GlobalSize,
        IdQuery::LocalSize => Id::LocalSize,
        IdQuery::EnqueuedLocalSize => Id::EnqueuedLocalSize,
        IdQuery::GroupCount => Id::GroupCount,
        IdQuery::GlobalOffset => Id::GlobalOffset,
        IdQuery::WorkDim => Id::WorkDim,
        IdQuery::LocalLinearId => Id::LocalLinear,
        IdQuery::SubGroupId => Id::SubGroup,
        IdQuery::Lane => Id::Lane,
        // The prelude answers this query with a constant.
        IdQuery::Lanes => return None,
    })
}

fn binary_op(operation: LaneOperation, is_float: bool) -> Bin {
    match operation {
        LaneOperation::Add if is_float => Bin::FAdd,
        LaneOperation::Mul if is_float => Bin::FMul,
        LaneOperation::Add => Bin::Add,
        LaneOperation::Mul => Bin::Mul,
        LaneOperation::And => Bin::And,
        LaneOperation::Or => Bin::Or,
        LaneOperation::Xor => Bin::Xor,
        LaneOperation::SMin => Bin::SMin,
        LaneOperation::SMax => Bin::SMax,
        LaneOperation::UMin => Bin::UMin,
        LaneOperation::UMax => Bin::UMax,
        LaneOperation::FMin => Bin::FMin,
        LaneOperation::FMax => Bin::FMax,
    }
}

/// Returns the position of a field in [`ImageLayout`], in 32-bit words.
fn word_in_layout(field: ImageField) -> u8 {
    let offset = match field {
        ImageField::Width => offset_of!(ImageLayout, width),
        ImageField::Height => offset_of!(ImageLayout, height),
        ImageField::Depth => offset_of!(ImageLayout, depth),
        ImageField::ArraySize => offset_of!(ImageLayout, array_size),
        ImageField::RowPitch => offset_of!(ImageLayout, row_pitch),
        ImageField::SlicePitch => offset_of!(ImageLayout, slice_pitch),
        ImageField::ChannelOrder => offset_of!(ImageLayout, channel_order),
        ImageField::ChannelType => offset_of!(ImageLayout, channel_type),
        ImageField::Levels => offset_of!(ImageLayout, levels),
    };
    (offset / size_of::<u32>()) as u8
}
