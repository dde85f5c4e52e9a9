// Provides what the C API of LLVM lacks: clang's front end, and a few operations on modules.

#include "strictness.h"

#include <clang/AST/ASTContext.h>
#include <clang/AST/Attr.h>
#include <clang/CodeGen/ModuleBuilder.h>
#include <clang/Frontend/CompilerInstance.h>
#include <clang/Frontend/FrontendAction.h>
#include <clang/Frontend/MultiplexConsumer.h>
#include <clang/Frontend/TextDiagnosticPrinter.h>
#include <clang/Lex/Preprocessor.h>
#include <clang/Sema/Lookup.h>
#include <clang/Sema/Sema.h>
#include <clang/Sema/SemaConsumer.h>
#include <llvm-c/Core.h>
#include <llvm/IR/Constants.h>
#include <llvm/IR/Module.h>
#include <llvm/Linker/Linker.h>
#include <llvm/Passes/PassPlugin.h>
#include <llvm/Support/VirtualFileSystem.h>

using namespace llvm;

// These mirror `Entry`, `EntryKind`, `Lookup`, `StopsAt`, `OnError` and `Overloads` in clang.rs.
struct Entry {
    enum : uint32_t { Missing, Directory, File } kind;
    uint64_t id;
    const char *data; // A NUL follows the text.
    size_t size;
};
using Lookup = Entry (*)(void *caller, const char *path, size_t length);
using StopsAt = bool (*)(void *caller, const char *identifier, size_t length);
using OnError = void (*)(void *caller, const char *file, unsigned line, unsigned column, const char *message);
struct Overloads {
    bool merge, merged;
};

namespace {

struct OpenFile : vfs::File {
    vfs::Status stat;
    StringRef text;

    ErrorOr<vfs::Status> status() override { return stat; }
    ErrorOr<std::unique_ptr<MemoryBuffer>> getBuffer(const Twine &name, int64_t, bool, bool) override {
        return MemoryBuffer::getMemBuffer(text, name.str());
    }
    std::error_code close() override { return {}; }
};

// Clang sees no file but through `lookup`.
struct CallerFiles : vfs::FileSystem {
    Lookup lookup;
    void *caller;

    CallerFiles(Lookup lookup, void *caller) : lookup(lookup), caller(caller) {}

    ErrorOr<std::unique_ptr<vfs::File>> openFileForRead(const Twine &path) override {
        std::string name = path.str();
        Entry entry = lookup(caller, name.data(), name.size());
        if (entry.kind == Entry::Missing)
            return std::make_error_code(std::errc::no_such_file_or_directory);
        using sys::fs::file_type;
        auto type = entry.kind == Entry::File ? file_type::regular_file : file_type::directory_file;
        auto file = std::make_unique<OpenFile>();
        file->stat = vfs::Status(name, {1, entry.id}, {}, 0, 0, entry.size, type, sys::fs::all_read);
        file->text = StringRef(entry.data, entry.size);
        return std::unique_ptr<vfs::File>(std::move(file));
    }
    ErrorOr<vfs::Status> status(const Twine &path) override {
        auto file = openFileForRead(path);
        return file ? (*file)->status() : file.getError();
    }
    vfs::directory_iterator dir_begin(const Twine &, std::error_code &error) override {
        error = std::make_error_code(std::errc::operation_not_supported);
        return {};
    }
    std::error_code setCurrentWorkingDirectory(const Twine &) override { return {}; }
    ErrorOr<std::string> getCurrentWorkingDirectory() const override { return std::string(); }
};

// In C99 a function that is only ever `inline` still needs a definition elsewhere, and clang leaves
// out its body unless it expects to inline it. Kernels are written for compilers that inline
// everything, and have no other definition. A weak one is always emitted, and yields to any other.
struct KeepInlineDefinitions : clang::ASTConsumer {
    bool HandleTopLevelDecl(clang::DeclGroupRef group) override {
        for (clang::Decl *decl : group) {
            auto *function = dyn_cast<clang::FunctionDecl>(decl);
            if (!function || !function->doesThisDeclarationHaveABody() || !function->isInlined())
                continue;
            clang::ASTContext &ast = function->getASTContext();
            if (ast.GetGVALinkageForFunction(function) != clang::GVA_AvailableExternally)
                continue;
            function->addAttr(clang::WeakAttr::CreateImplicit(ast));
            // An inline function waits for a call, and a kernel has none.
            if (function->hasAttr<clang::OpenCLKernelAttr>())
                function->setInlineSpecified(false);
        }
        return true;
    }
};

// Clang looks in its table of built-ins only for a name that has no declaration, so a program's own
// overload would hide all those of the built-in. This class puts them beside it, where a header
// would have declared them. They stay only from a use of the name to the next `;`, `,` or `{`. That
// is after clang has looked up the name in an expression, and before it takes in a declaration, so
// they never conflict with one.
struct MergeOverloads : clang::SemaConsumer {
    Overloads &overloads;
    std::vector<clang::NamedDecl *> added;

    explicit MergeOverloads(Overloads &overloads) : overloads(overloads) {}

    void InitializeSema(clang::Sema &sema) override {
        sema.getPreprocessor().setTokenWatcher([this, &sema](const clang::Token &token) {
            if (token.is(clang::tok::identifier)) {
                if (token.getIdentifierInfo()->getFETokenInfo())
                    addBuiltins(sema, token);
            } else if (!added.empty() && token.isOneOf(clang::tok::semi, clang::tok::comma, clang::tok::l_brace)) {
                for (clang::NamedDecl *builtin : llvm::reverse(added))
                    sema.IdResolver.RemoveDecl(builtin);
                added.clear();
            }
        });
    }

    void addBuiltins(clang::Sema &sema, const clang::Token &token) {
        clang::IdentifierInfo *name = token.getIdentifierInfo();
        SmallVector<clang::FunctionDecl *> declared;
        for (clang::NamedDecl *decl : sema.IdResolver.decls(name))
            if (auto *function = dyn_cast<clang::FunctionDecl>(decl))
                declared.push_back(function);
        if (declared.empty())
            return;

        SmallVector<clang::FunctionDecl *> missing;
        for (clang::FunctionDecl *builtin : builtinsNamed(sema, name, token.getLocation())) {
            auto same = find_if(declared, [&](auto *other) { return !sema.IsOverload(other, builtin, false); });
            if (same == declared.end())
                missing.push_back(builtin);
            else if (!(*same)->hasAttr<clang::OverloadableAttr>())
                return; // A plain function with a built-in's parameters replaces it, as in C.
        }
        for (clang::FunctionDecl *builtin : missing) {
            if (sema.IdResolver.tryAddTopLevelDecl(builtin, name))
                added.push_back(builtin);
            overloads.merged = true;
        }
    }
};

// Shows the caller each identifier when the preprocessor first meets or pastes it. Clang makes this
// call so that a precompiled header can supply the identifier, which this class never does.
struct IdentifierWatch : clang::IdentifierInfoLookup {
    StopsAt stopsAt;
    void *caller;
    bool stopped = false;

    IdentifierWatch(StopsAt stopsAt, void *caller) : stopsAt(stopsAt), caller(caller) {}

    clang::IdentifierInfo *get(StringRef name) override {
        stopped = stopped || stopsAt(caller, name.data(), name.size());
        return nullptr;
    }
};

// Ends parsing after the declaration in which the caller has asked to stop.
struct StopOnRequest : clang::ASTConsumer {
    const IdentifierWatch &watch;

    explicit StopOnRequest(const IdentifierWatch &watch) : watch(watch) {}

    bool HandleTopLevelDecl(clang::DeclGroupRef) override { return !watch.stopped; }
};

// Notes whether the program itself enables `half`.
struct WatchHalfPragma : clang::PPCallbacks {
    clang::SourceManager &sources;
    bool &enabled;

    WatchHalfPragma(clang::SourceManager &sources, bool &enabled) : sources(sources), enabled(enabled) {}

    void PragmaOpenCLExtension(clang::SourceLocation location, const clang::IdentifierInfo *name,
                               clang::SourceLocation, unsigned state) override {
        enabled = enabled || (state != 0 && name->isStr("cl_khr_fp16") && !sources.isInSystemHeader(location));
    }
};

// Writes the log, and tells the caller of each error. Only `restrictLanguage` turns remarks on.
struct Printer : clang::TextDiagnosticPrinter {
    OnError onError;
    void *caller;

    Printer(raw_ostream &log, clang::DiagnosticOptions *options, OnError onError, void *caller)
        : TextDiagnosticPrinter(log, options), onError(onError), caller(caller) {}

    void HandleDiagnostic(clang::DiagnosticsEngine::Level level, const clang::Diagnostic &diagnostic) override {
        if (level == clang::DiagnosticsEngine::Remark)
            level = clang::DiagnosticsEngine::Error;
        TextDiagnosticPrinter::HandleDiagnostic(level, diagnostic);
        if (level < clang::DiagnosticsEngine::Error || diagnostic.getLocation().isInvalid())
            return;
        SmallString<128> message;
        diagnostic.FormatDiagnostic(message);
        clang::PresumedLoc place = diagnostic.getSourceManager().getPresumedLoc(diagnostic.getLocation());
        if (place.isValid())
            onError(caller, place.getFilename(), place.getLine(), place.getColumn(), message.c_str());
    }
};

// Generates IR and stops: no pass manager or target is set up.
struct GenerateModule : clang::ASTFrontendAction {
    LLVMContext &context;
    IdentifierWatch watch;
    Overloads &overloads;
    const Strictness *strictness;
    bool enabledHalf = false;
    clang::CodeGenerator *generator = nullptr;
    Module *module = nullptr;

    GenerateModule(LLVMContext &context, IdentifierWatch watch, Overloads &overloads, const Strictness *strictness)
        : context(context), watch(watch), overloads(overloads), strictness(strictness) {}

    std::unique_ptr<clang::ASTConsumer> CreateASTConsumer(clang::CompilerInstance &ci, StringRef name) override {
        generator = clang::CreateLLVMCodeGen(ci.getDiagnostics(), name, &ci.getVirtualFileSystem(),
                                             ci.getHeaderSearchOpts(), ci.getPreprocessorOpts(),
                                             ci.getCodeGenOpts(), context);
        std::vector<std::unique_ptr<clang::ASTConsumer>> consumers;
        consumers.emplace_back(new StopOnRequest(watch));
        consumers.emplace_back(new KeepInlineDefinitions);
        if (overloads.merge)
            consumers.emplace_back(new MergeOverloads(overloads));
        if (strictness)
            consumers.emplace_back(new RefuseDeclarations(*strictness));
        consumers.emplace_back(generator);
        return std::make_unique<clang::MultiplexConsumer>(std::move(consumers));
    }
    // By this point clang has entered the names of its own built-ins, which the caller need not see.
    void ExecuteAction() override {
        clang::CompilerInstance &ci = getCompilerInstance();
        if (strictness)
            restrictLanguage(ci, *strictness);
        ci.getPreprocessor().addPPCallbacks(std::make_unique<WatchHalfPragma>(ci.getSourceManager(), enabledHalf));
        ci.getPreprocessor().getIdentifierTable().setExternalIdentifierLookup(&watch);
        ASTFrontendAction::ExecuteAction();
    }
    void EndSourceFileAction() override {
        if (generator && !watch.stopped && getCompilerInstance().getDiagnosticClient().getNumErrors() == 0)
            module = generator->ReleaseModule();
    }
};

} // namespace

// Runs `clang -cc1 args`. Returns null after an error or a stop. `*log` is for LLVMDisposeMessage.
// `strictness` may be null.
extern "C" LLVMModuleRef softgen_clang(LLVMContextRef context, const char *const *args, size_t count,
                                       Lookup lookup, StopsAt stopsAt, OnError onError, void *caller,
                                       Overloads *overloads, const Strictness *strictness, bool *enabledHalf,
                                       char **log) {
    std::string text;
    raw_string_ostream stream(text);
    GenerateModule action(*unwrap(context), {stopsAt, caller}, *overloads, strictness);
    {
        clang::CompilerInstance ci;
        auto *early = new clang::DiagnosticOptions;
        clang::DiagnosticsEngine arguments(new clang::DiagnosticIDs, early,
                                           new clang::TextDiagnosticPrinter(stream, early));
        if (clang::CompilerInvocation::CreateFromArgs(ci.getInvocation(), {args, count}, arguments)) {
            ci.createDiagnostics(new Printer(stream, &ci.getDiagnosticOpts(), onError, caller));
            ci.createFileManager(new CallerFiles(lookup, caller));
            ci.setVerboseOutputStream(nulls());
            ci.ExecuteAction(action);
        }
    }
    *enabledHalf = action.enabledHalf;
    *log = LLVMCreateMessage(text.c_str());
    return wrap(action.module);
}

// Works like LLVMLinkModules2, but takes only what `into` refers to.
extern "C" LLVMBool softgen_link_needed(LLVMModuleRef into, LLVMModuleRef from) {
    return Linker::linkModules(*unwrap(into), std::unique_ptr<Module>(unwrap(from)), Linker::LinkOnlyNeeded);
}

// Finishes the reading of a lazy module. Only `root` and the functions that it or a variable refers
// to, directly or not, get their bodies. Errors go to the context's handler.
extern "C" void softgen_read_needed(LLVMModuleRef lazy, LLVMValueRef root) {
    Module &module = *unwrap(lazy);
    std::vector<Function *> needed;
    for (Function &function : module)
        if (wrap(&function) == root || !function.materialized_use_empty())
            needed.push_back(&function);
    while (!needed.empty()) {
        Function *function = needed.back();
        needed.pop_back();
        if (!function->isMaterializable())
            continue;
        if (Error error = function->materialize())
            return module.getContext().emitError(toString(std::move(error)));
        for (BasicBlock &block : *function)
            for (Instruction &instruction : block)
                for (Value *operand : instruction.operands())
                    if (auto *callee = dyn_cast<Function>(operand))
                        needed.push_back(callee);
    }
    for (Function &function : module)
        if (function.isMaterializable()) {
            function.deleteBody();
            function.setComdat(nullptr);
        }
    if (Error error = module.materializeAll())
        module.getContext().emitError(toString(std::move(error)));
}

// Works like LLVMGetAsString, for elements of any type.
extern "C" const char *softgen_raw_data(LLVMValueRef constant, size_t *length) {
    StringRef bytes = unwrap<ConstantDataSequential>(constant)->getRawDataValues();
    *length = bytes.size();
    return bytes.data();
}

// Debian builds LLVM with Polly, but does not ship its archive.
PassPluginLibraryInfo getPollyPluginInfo() {
    return {LLVM_PLUGIN_API_VERSION, "Polly", "", [](PassBuilder &) {}};
}
