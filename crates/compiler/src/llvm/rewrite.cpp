// Rewrites that LLVM's C API cannot express. rewrite.rs says what each is for.

#include <llvm-c/Core.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/InlineAsm.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/Module.h>

using namespace llvm;

extern "C" void softgen_resolve_aliases(LLVMModuleRef module) {
    for (GlobalAlias &alias : make_early_inc_range(unwrap(module)->aliases())) {
        alias.replaceAllUsesWith(alias.getAliasee());
        alias.eraseFromParent();
    }
}

// Returns what an `asm` statement with no instruction yields. An output that is tied to an input
// keeps that value, and any other output is zero.
static Value *resultOfEmptyAssembly(CallInst *call, const InlineAsm *assembly) {
    InlineAsm::ConstraintInfoVector constraints = assembly->ParseConstraints();
    Value *result = Constant::getNullValue(call->getType());
    auto *outputs = dyn_cast<StructType>(call->getType());
    IRBuilder<> builder(call);
    std::vector<unsigned> argumentOf;
    unsigned arguments = 0, position = 0;
    for (const auto &constraint : constraints) {
        argumentOf.push_back(arguments);
        arguments += constraint.hasArg();
    }
    for (const auto &constraint : constraints) {
        if (constraint.Type != InlineAsm::isOutput || constraint.isIndirect)
            continue;
        if (constraint.hasMatchingInput()) {
            Value *input = call->getArgOperand(argumentOf[constraint.MatchingInput]);
            if (input->getType() != (outputs ? outputs->getElementType(position) : call->getType()))
                return nullptr;
            result = outputs ? builder.CreateInsertValue(result, input, position) : input;
        }
        position++;
    }
    return result;
}

extern "C" void softgen_drop_empty_assembly(LLVMModuleRef module) {
    for (Function &function : *unwrap(module))
        for (Instruction &instruction : make_early_inc_range(instructions(function))) {
            auto *call = dyn_cast<CallInst>(&instruction);
            auto *assembly = call ? dyn_cast<InlineAsm>(call->getCalledOperand()) : nullptr;
            if (!assembly || !StringRef(assembly->getAsmString()).trim().empty())
                continue;
            if (!call->getType()->isVoidTy()) {
                Value *result = resultOfEmptyAssembly(call, assembly);
                if (!result)
                    continue;
                call->replaceAllUsesWith(result);
            }
            call->eraseFromParent();
        }
}

static void expandNand(AtomicRMWInst *update) {
    constexpr auto order = AtomicOrdering::SequentiallyConsistent;
    BasicBlock *before = update->getParent();
    BasicBlock *loop = before->splitBasicBlock(update);
    BasicBlock *after = loop->splitBasicBlock(update);
    loop->getTerminator()->eraseFromParent();
    IRBuilder<> builder(loop);
    builder.SetCurrentDebugLocation(update->getDebugLoc());
    // The first guess is zero, and an exchange that fails gives the next.
    PHINode *guess = builder.CreatePHI(update->getType(), 2);
    Value *wanted = builder.CreateNot(builder.CreateAnd(guess, update->getValOperand()));
    Value *pair =
        builder.CreateAtomicCmpXchg(update->getPointerOperand(), guess, wanted, update->getAlign(), order, order);
    Value *found = builder.CreateExtractValue(pair, 0);
    builder.CreateCondBr(builder.CreateExtractValue(pair, 1), after, loop);
    guess->addIncoming(Constant::getNullValue(update->getType()), before);
    guess->addIncoming(found, loop);
    update->replaceAllUsesWith(found);
    update->eraseFromParent();
}

extern "C" void softgen_expand_nand(LLVMModuleRef module) {
    std::vector<AtomicRMWInst *> updates;
    for (Function &function : *unwrap(module))
        for (Instruction &instruction : instructions(function))
            if (auto *update = dyn_cast<AtomicRMWInst>(&instruction))
                if (update->getOperation() == AtomicRMWInst::Nand)
                    updates.push_back(update);
    for (AtomicRMWInst *update : updates)
        expandNand(update);
}
