// Makes clang 19 refuse what the older clang of a real driver refuses. Only bridge.cpp includes this.

#include <clang/AST/ASTContext.h>
#include <clang/AST/Attr.h>
#include <clang/Basic/DiagnosticParse.h>
#include <clang/Basic/DiagnosticSema.h>
#include <clang/Frontend/CompilerInstance.h>
#include <clang/Lex/Preprocessor.h>
#include <clang/Sema/Lookup.h>
#include <clang/Sema/Sema.h>
#include <clang/Sema/SemaConsumer.h>

// This mirrors `RawStrictness` in clang.rs.
struct Strictness {
    const char *unknownWords;
    bool c23Syntax, declarationsAfterLabels, zeroUnrollCount, pointersInArguments;
};

namespace {

// Returns the overloads that clang's table of OpenCL built-ins has for `name`.
llvm::SmallVector<clang::FunctionDecl *> builtinsNamed(clang::Sema &sema, clang::IdentifierInfo *name,
                                                       clang::SourceLocation location) {
    llvm::SmallVector<clang::FunctionDecl *> found;
    // Looking up one of clang's `__builtin_` functions would declare it. The names that OpenCL C
    // shares with C's library, such as `exp`, have an id too.
    unsigned id = name->getBuiltinID();
    if (id && !sema.Context.BuiltinInfo.isPredefinedLibFunction(id))
        return found;
    clang::LookupResult builtins(sema, name, location, clang::Sema::LookupOrdinaryName);
    builtins.suppressDiagnostics();
    sema.LookupBuiltin(builtins);
    for (clang::NamedDecl *decl : builtins)
        found.push_back(llvm::cast<clang::FunctionDecl>(decl));
    return found;
}

// Takes the newer words and syntax out of the language. Clang must have entered its own names.
void restrictLanguage(clang::CompilerInstance &ci, const Strictness &strictness) {
    llvm::SmallVector<llvm::StringRef> words;
    llvm::StringRef(strictness.unknownWords).split(words, ' ', -1, false);
    for (llvm::StringRef word : words) {
        clang::IdentifierInfo &name = ci.getPreprocessor().getIdentifierTable().get(word);
        if (name.getTokenID() != clang::tok::identifier)
            name.revertTokenIDToIdentifier();
        else
            name.clearBuiltinID();
    }
    // `-w` would silence a warning even if it were made an error. So these become remarks, which
    // the bridge's printer counts as errors.
    using namespace clang::diag;
    llvm::SmallVector<kind> extensions;
    if (strictness.c23Syntax)
        extensions.append({ext_c_label_end_of_compound_statement, warn_ext_c23_attributes, ext_c23_bitint_suffix});
    if (strictness.declarationsAfterLabels)
        extensions.append({ext_c_label_followed_by_declaration, ext_c2y_generic_with_type_arg});
    for (kind extension : extensions)
        ci.getDiagnostics().setSeverity(extension, Severity::Remark, {});
}

// Reports the errors for which clang 19 has no diagnostic.
struct RefuseDeclarations : clang::SemaConsumer {
    const Strictness &strictness;
    clang::Sema *sema = nullptr;

    explicit RefuseDeclarations(const Strictness &strictness) : strictness(strictness) {}

    void InitializeSema(clang::Sema &created) override { sema = &created; }

    bool HandleTopLevelDecl(clang::DeclGroupRef group) override {
        for (clang::Decl *decl : group) {
            if (decl->isInvalidDecl() || sema->SourceMgr.isInSystemHeader(decl->getLocation()))
                continue;
            if (llvm::isa<clang::FunctionDecl, clang::VarDecl, clang::TypedefDecl>(decl))
                checkName(llvm::cast<clang::NamedDecl>(decl));
            if (auto *variable = llvm::dyn_cast<clang::VarDecl>(decl))
                checkStatements(variable->getInit());
            if (auto *function = llvm::dyn_cast<clang::FunctionDecl>(decl)) {
                checkArguments(function);
                if (function->doesThisDeclarationHaveABody())
                    checkStatements(function->getBody());
            }
        }
        return true;
    }

    void HandleTagDeclDefinition(clang::TagDecl *tag) override {
        auto *enumeration = llvm::dyn_cast<clang::EnumDecl>(tag);
        if (enumeration && enumeration->isDefinedOutsideFunctionOrMethod())
            for (clang::EnumConstantDecl *enumerator : enumeration->enumerators())
                checkName(enumerator);
    }

    template <unsigned N> clang::DiagnosticBuilder error(clang::SourceLocation location, const char (&format)[N]) {
        return sema->Diags.Report(location, sema->Diags.getCustomDiagID(clang::DiagnosticsEngine::Error, format));
    }

    // A real driver's header declares every built-in at program scope, where other declarations
    // conflict with them.
    void checkName(clang::NamedDecl *decl) {
        if (!decl->getIdentifier())
            return;
        auto *function = llvm::dyn_cast<clang::FunctionDecl>(decl);
        clang::SourceLocation location = decl->getLocation();
        for (clang::FunctionDecl *builtin : builtinsNamed(*sema, decl->getIdentifier(), location)) {
            if (!function)
                error(location, "%0 is already the name of a built-in function") << decl;
            else if (sema->IsOverload(function, builtin, false))
                continue;
            else if (function->isStatic())
                error(location, "static %0 has the name and the parameters of a built-in function") << decl;
            else if (!function->hasAttr<clang::OverloadableAttr>())
                error(location, "%0 has the name and the parameters of a built-in function, but not the "
                                "attribute 'overloadable'") << decl;
            else if (!sema->Context.hasSameUnqualifiedType(function->getReturnType(), builtin->getReturnType()))
                error(location, "%0 differs from a built-in function only in the type of its result") << decl;
            return;
        }
    }

    void checkArguments(clang::FunctionDecl *function) {
        if (!strictness.pointersInArguments || !function->hasAttr<clang::OpenCLKernelAttr>())
            return;
        for (clang::ParmVarDecl *parameter : function->parameters())
            if (holdsPointer(parameter->getType()->getAsRecordDecl()))
                error(parameter->getLocation(), "a kernel's argument is a struct or union that holds a pointer");
    }

    static bool holdsPointer(const clang::RecordDecl *outermost) {
        llvm::SetVector<const clang::RecordDecl *> records;
        if (outermost)
            records.insert(outermost);
        for (size_t next = 0; next < records.size(); next++)
            for (const clang::FieldDecl *field : records[next]->fields()) {
                const clang::Type *type = field->getType()->getBaseElementTypeUnsafe();
                if (type->isPointerType())
                    return true;
                if (const clang::RecordDecl *inner = type->getAsRecordDecl())
                    records.insert(inner);
            }
        return false;
    }

    void checkStatements(const clang::Stmt *root) {
        std::vector<const clang::Stmt *> pending{root};
        while (!pending.empty()) {
            const clang::Stmt *statement = pending.back();
            pending.pop_back();
            if (!statement)
                continue;
            auto *list = llvm::dyn_cast<clang::InitListExpr>(statement);
            if (strictness.c23Syntax && list && list->getNumInits() == 0 && list->getType()->isScalarType())
                error(list->getBeginLoc(), "an empty initialiser for a scalar is a C23 extension");
            if (auto *loop = llvm::dyn_cast<clang::AttributedStmt>(statement))
                checkHints(loop);
            for (const clang::Stmt *child : statement->children())
                pending.push_back(child);
        }
    }

    void checkHints(const clang::AttributedStmt *loop) {
        for (const clang::Attr *attribute : loop->getAttrs()) {
            auto *hint = llvm::dyn_cast<clang::LoopHintAttr>(attribute);
            if (!strictness.zeroUnrollCount || !hint || !hint->getValue())
                continue;
            auto count = hint->getValue()->getIntegerConstantExpr(sema->Context);
            if (count && count->isZero())
                error(hint->getValue()->getBeginLoc(), "an unroll count must be positive");
        }
    }
};

} // namespace
