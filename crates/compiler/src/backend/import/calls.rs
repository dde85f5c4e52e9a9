//! Translates the calls of functions that were not inlined, and the parameters of those functions.

use super::*;

impl<'m> Importer<'_, 'm> {
    /// Translates a call of the function with the number `callee`, and returns its result's parts.
    pub fn call(&mut self, call: llvm::Value<'m>, callee: u32) -> Result<Vec<Value>> {
        let arguments = call.arguments().map(|argument| self.parts(argument));
        let arguments = arguments.collect::<Result<Vec<_>>>()?.concat();
        let types = self.types(call.ty())?;
        let mut b = self.b();
        let call = b.masked(Op::Call(Call::new(callee)), Ty::Void, &arguments);
        let outputs = (0..).zip(types);
        Ok(outputs
            .map(|(index, ty)| b.op(Op::Output(index), ty, &[call]))
            .collect())
    }

    /// Makes an input of each part of each parameter of a called function.
    pub fn inputs(&mut self, function: llvm::Value<'m>) -> Result<()> {
        let mut indices = MASK_INPUT..;
        let mut input = |this: &mut Self, ty: Ty| {
            let index = indices.next().expect("the range has no end");
            this.b().op(Op::Input(index, Passing::Varying), ty, &[])
        };
        input(self, BOOL);
        for param in function.params() {
            let types = self.types(param.ty())?;
            let parts = types.into_iter().map(|ty| input(self, ty)).collect();
            self.values.insert(param, parts);
        }
        // An aggregate is passed as a pointer to the caller's copy, which must not change.
        for (index, param) in (0..).zip(function.params()) {
            if let Some(ty) = function.byval_type(index) {
                let align = function.param_alignment(index).unwrap_or(1);
                let copy = self.private_copy(param, self.layout.size(ty), align)?;
                self.values.insert(param, copy);
            }
        }
        Ok(())
    }

    /// Makes the one block that returns. Its parameters are the parts of the function's result.
    pub fn return_block(&mut self, function: llvm::Value<'m>) -> Result<Block> {
        let block = self.f.add_block();
        let result = function
            .value_type()
            .result()
            .ok_or_else(|| unsupported(function))?;
        let types = self.types(result)?;
        if !types.is_empty() {
            let parts: Vec<Value> = types
                .into_iter()
                .map(|ty| self.f.add_param(block, ty))
                .collect();
            let mut b = self.b();
            b.block = block;
            b.op(Op::SetOutputs, Ty::Void, &parts);
        }
        Ok(block)
    }
}
