//! Shrinks a program for as long as it fails.

use super::ast::*;

pub fn reduce(mut program: Program, mut fails: impl FnMut(&Program) -> bool) -> Program {
    for edit in [remove_statement, flatten_expression, remove_statement] {
        let mut position = 0;
        loop {
            let mut smaller = program.clone();
            if !edit(&mut smaller.body, &mut { position }) {
                break;
            }
            match fails(&smaller) {
                true => program = smaller,
                false => position += 1,
            }
        }
    }
    program
}

/// Counts `skip` down, and says whether the place to edit has been reached.
fn reached(skip: &mut usize) -> bool {
    skip.checked_sub(1).map(|fewer| *skip = fewer).is_none()
}

fn remove_statement(block: &mut Block, skip: &mut usize) -> bool {
    for index in 0..block.len() {
        if reached(skip) {
            block.remove(index);
            return true;
        }
        if block[index]
            .blocks
            .iter_mut()
            .any(|inner| remove_statement(inner, skip))
        {
            return true;
        }
    }
    false
}

/// Replaces an expression that has operands by 1, which is valid in every place.
fn flatten_expression(block: &mut Block, skip: &mut usize) -> bool {
    fn visit(expr: &mut Expr, skip: &mut usize) -> bool {
        if !expr.args.is_empty() && reached(skip) {
            (expr.op, expr.args) = (Op::Constant(1), Vec::new());
            return true;
        }
        expr.args.iter_mut().any(|arg| visit(arg, skip))
    }
    block.iter_mut().any(|stmt| {
        stmt.args.iter_mut().any(|arg| visit(arg, skip))
            || stmt
                .blocks
                .iter_mut()
                .any(|inner| flatten_expression(inner, skip))
    })
}
