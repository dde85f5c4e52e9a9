//! What the real drivers build and refuse, and the findings of checking mode where softgen is more
//! lenient than they are, or they are more lenient than the specification.

use crate::common::*;
use crate::support::*;
use softgen_abi::record::{Finding, FindingKind, Record};
use std::path::Path;

const CHECKED: [(&str, &str); 1] = [("SOFTGEN_CHECK", "1")];

/// The programs that only NEO builds, by their opening comments. The fidelity page lists them.
const NOT_IMITATED: [&str; 4] = [
    "// Declares and calls an internal built-in of the Intel compiler.",
    "// Declares and calls the internal dot product.",
    "// Undocumented Intel functions, declared by the source.",
    "// Inline vISA.",
];

/// Runs `work` in a child of [`records_of_child`], and returns the findings that it adds.
fn findings_of<T>(work: impl FnOnce() -> T) -> (T, Vec<Finding>) {
    let path = std::env::var_os("SOFTGEN_RECORDS").unwrap();
    let earlier = read_records(Path::new(&path)).len();
    let result = work();
    let records = read_records(Path::new(&path)).into_iter().skip(earlier);
    let findings = records.filter_map(|record| match record {
        Record::Finding(finding) => Some(finding),
        _ => None,
    });
    (result, findings.collect())
}

/// Builds a program, and describes the result in the words of `verdicts.cl`.
fn outcome(gpu: &Gpu, source: &str, options: &str) -> String {
    let (built, findings) = findings_of(|| gpu.program(source).try_build(options));
    let first = |kind| findings.iter().find(|finding| finding.kind == kind);
    let (word, finding) = match (first(FindingKind::Refused), first(FindingKind::NonStandard)) {
        _ if built.is_err() => return "fails".into(),
        (Some(finding), _) => ("refused", finding),
        (None, Some(finding)) => ("warns", finding),
        (None, None) => return "builds".into(),
    };
    match &finding.location {
        Some(location) => format!("{word} {}", location.line),
        None => word.into(),
    }
}

#[test]
fn checking_mode_gives_the_verdicts_of_neo() {
    records_of_child(&CHECKED, || {
        let (tgl, skl) = (Gpu::new(TGL), Gpu::new(SKL_NEO));
        let mut wrong = Vec::new();
        let mut count = 0;
        for entry in include_str!("verdicts.cl").split("\n\n").skip(1) {
            let mut parts = entry.split("\n//= ");
            let source = parts.next().unwrap();
            let title = source.lines().next().unwrap();
            for case in parts {
                let fields: Vec<_> = case.split('|').map(str::trim).collect();
                let [chip, options, neo, expected] = fields[..] else {
                    panic!("{case}");
                };
                // A fault is reported once for each file and line, so each case is a file.
                count += 1;
                let source = format!("#line 1 \"{count}.cl\"\n{source}\n");
                let found = outcome(if chip == "tgl" { &tgl } else { &skl }, &source, options);
                let passes = found == "builds" || found.starts_with("warns");
                let agrees = passes == (neo == "builds") || NOT_IMITATED.contains(&title);
                if found != expected || !agrees {
                    wrong.push(format!("case {count} gives '{found}': {case} {title}"));
                }
            }
        }
        assert!(count > 300 && wrong.is_empty(), "{}", wrong.join("\n"));
    });
}

const LATE_DECLARATION: &str = "kernel void k(global int *out) {
    switch (*out) {
    case 0: int seven = 7; *out = seven;
    }
}";

#[track_caller]
fn assert_refusal(findings: &[Finding], driver: &str) {
    let [finding] = findings else {
        panic!("{findings:?}");
    };
    assert!(finding.kind == FindingKind::Refused && finding.is_fault());
    assert!(finding.message.starts_with(driver), "{finding}");
    let location = finding.location.as_ref().unwrap();
    assert_eq!((location.file.as_str(), location.line), ("<source>", 3));
    let text = location.source.as_deref();
    assert_eq!(text, Some("case 0: int seven = 7; *out = seven;"));
}

#[test]
fn a_refusal_is_reported_however_the_program_arrives() {
    let folder = workspace("verdicts-cache");
    let cache = ("SOFTGEN_CACHE_DIR", folder.to_str().unwrap());
    let (compiled, executable) = (folder.join("object"), folder.join("executable"));
    let plain = records_of_child(&[cache], || {
        let gpu = Gpu::new(TGL);
        let program = gpu.build(LATE_DECLARATION, "");
        assert_eq!(stored_value(&program), 7);
        std::fs::write(&executable, binary(&program)).unwrap();
        std::fs::write(&compiled, binary(&object(&gpu, LATE_DECLARATION, ""))).unwrap();
    });
    let is_finding = |record: &Record| matches!(record, Record::Finding(_));
    assert!(!plain.iter().flatten().any(is_finding));

    for way in ["cache", "compile", "link", "binary"] {
        let records = records_of_child(&[cache, CHECKED[0], ("WAY", way)], || {
            let gpu = Gpu::new(TGL);
            let stored = |path| load(&gpu, &std::fs::read(path).unwrap()).unwrap();
            let ((), findings) = findings_of(|| match way {
                "cache" => drop(gpu.build(LATE_DECLARATION, "")),
                "compile" => drop(object(&gpu, LATE_DECLARATION, "")),
                "link" => drop(link(&[&stored(&compiled)], "")),
                _ => stored(&executable).try_build("").unwrap(),
            });
            assert_refusal(&findings, "NEO 22.43");
        });
        let started = records
            .iter()
            .flatten()
            .any(|it| matches!(it, Record::CompilerStarted));
        assert!(way == "link" || !started, "{way}");
    }
}

/// These follow from the source of IGC 2.40 and of its clang 17.
#[test]
fn neo_26_31_has_the_verdicts_of_a_newer_clang() {
    let both = ("SOFTGEN_DEVICE", "0x9a49+0x9a49@neo-26.31");
    records_of_child(&[CHECKED[0], both], || {
        let gpus = [Gpu::new(TGL), Gpu::new("0x9a49@neo-26.31")];
        let (_, findings) = findings_of(|| gpus[1].build(LATE_DECLARATION, ""));
        assert_refusal(&findings, "NEO 26.31");
        let cases = [
            ("", "const one = 1; *p = one;", ["builds", "refused"]),
            ("", "int n = p; *p = n;", ["builds", "refused"]),
            ("", "*p = __SPIR__;", ["builds", "fails"]),
            ("", "int a[__clang_major__ - 15];", ["refused", "builds"]),
            ("", "int x = {}; { *p = x; end: }", ["refused", "builds"]),
            (
                "",
                "*p = __builtin_elementwise_add_sat(*p, 1);",
                ["refused", "builds"],
            ),
            ("", "*p = __builtin_clzg((uint)*p);", ["refused", "refused"]),
            ("-cl-intel-128-GRF-per-thread", "", ["refused", "builds"]),
            ("-ze-exp-register-file-size 128", "", ["fails", "builds"]),
        ];
        for (index, (options, body, expected)) in cases.into_iter().enumerate() {
            let found = [0, 1].map(|release| {
                let file = format!("#line 1 \"{index}-{release}.cl\"");
                let source = format!("{file}\nkernel void k(global int *p) {{ {body} }}");
                outcome(&gpus[release], &source, options).replace(" 1", "")
            });
            assert_eq!(found, expected, "{options} {body}");
        }
    });
}

#[test]
fn beignet_has_verdicts_of_its_own() {
    records_of_child(&CHECKED, || {
        let gpu = Gpu::new(SKL);
        let (_, findings) = findings_of(|| gpu.build(LATE_DECLARATION, ""));
        assert_refusal(&findings, "Beignet");
        let cases = [
            ("-cl-no-subgroup-ifp", "", "refused"),
            ("-U A -DB", "", "builds"),
            ("-Wall -O2", "", "warns"),
            ("-cl-fp32-correctly-rounded-divide-sqrt", "", "warns"),
            ("-gline-tables-only", "", "fails"),
            ("", "*p = CLK_sRGBA + __SPIR32__ + NULL;", "builds"),
            ("", "*p = work_group_reduce_add(*p);", "warns 1"),
            ("", "*p = get_global_linear_id();", "warns 1"),
            (
                "-cl-std=CL2.0",
                "*p = ctz(get_global_linear_id());",
                "builds",
            ),
            ("", "*p = sub_group_reduce_add((short)*p);", "warns 1"),
            ("", "*p = sub_group_reduce_add(*p);", "builds"),
            ("", "half h = *p; *p = h * h;", "fails"),
            ("", "int f(int), off = 0; if (off) *p = f(1);", "fails"),
        ];
        for (options, body, expected) in cases {
            let source = format!("kernel void k(global int *p) {{ {body} }}");
            assert_eq!(
                outcome(&gpu, &source, options),
                expected,
                "{options} {body}"
            );
        }
    });
}

#[test]
fn what_only_the_real_drivers_allow_also_runs() {
    let gpu = Gpu::new(TGL);
    let cases = [
        ("", "({ half h = *out + 1.5h; (int)(h * h * 4); })", 9),
        (
            "#include <opencl-c.h>",
            "__SPIR64__ + __opencl_c_images + NULL",
            2,
        ),
        (
            "int f(int);\nint g(int on) { return on ? f(1) : 7; }",
            "g(0)",
            7,
        ),
        (
            "int f(int x) { return x + 4; } int g(int) __attribute__((alias(\"f\")));",
            "g(3)",
            7,
        ),
        (
            "constant int a = 7; extern constant int b __attribute__((alias(\"a\")));",
            "b",
            7,
        ),
        (
            "",
            r#"({ int a = 3, b = 4; __asm__ volatile("" : "+r"(a), "+r"(b)); 10 * a + b; })"#,
            34,
        ),
        (
            "",
            r#"({ int a = 3, b; __asm__ volatile(" " : "=r"(b) : "r"(1), "0"(a)); b; })"#,
            3,
        ),
        ("", "1000 * __builtin_sinf(*out + 1)", 841),
        ("", "1000 * __builtin_cosf(*out + 1)", 540),
        (
            "",
            "1000 * __builtin_expf(*out + 1) + __builtin_exp2f(*out + 0.5f)",
            2719,
        ),
        (
            "",
            "1000 * (__builtin_logf(*out + 2) + __builtin_log2f(*out + 3))",
            2278,
        ),
        ("", "1000 * __builtin_log10f(*out + 2)", 301),
        (
            "",
            "__builtin_powf(*out + 2, 3.5f) + __builtin_powif(*out + 1.5f, *out + 4)",
            16,
        ),
        // The program's own `sin` must not be the one that the intrinsic calls.
        (
            "__attribute__((overloadable)) float sin(float x) { return 2 * __builtin_sinf(x); }",
            "1000 * sin(*out + 1.f)",
            1682,
        ),
    ];
    for (prefix, expression, expected) in cases {
        assert_eq!(
            evaluate(&gpu, prefix, expression, ""),
            expected,
            "{expression}"
        );
    }
    let large = "global int table[1 << 20];";
    let last = "(table[*out + 1048575] = 7, table[1048575])";
    assert_eq!(evaluate(&gpu, large, last, "-cl-std=CL2.0"), 7);
    let sum = "(atomic_fetch_add(&total, 2.5f), 2 * atomic_load(&total))";
    assert_eq!(
        evaluate(&gpu, "global atomic_float total;", sum, "-cl-std=CL3.0"),
        5
    );
}

#[test]
fn clangs_own_builtins_run_if_they_build() {
    let gpu = Gpu::new(SKL_NEO);
    let cases = [
        (
            "({ *out = 6; int old = __sync_fetch_and_nand(out, 3); 100 * old + *out; })",
            597,
        ),
        ("({ *out = 6; __atomic_nand_fetch(out, 3, 0); })", -3),
        (
            "({ __atomic_fetch_add((global float *)out, 2.5f, 0); 2 * as_float(*out); })",
            5,
        ),
        (
            "({ long double x = *out + 1.5L; (int)(x * x * x * 8); })",
            27,
        ),
        (
            "({ *out = 7; *(global int *)(size_t)__builtin_assume_aligned(out, 4); })",
            7,
        ),
        (
            "({ *out = 7; *(global int *)__builtin_assume_aligned(out, 4, 0); })",
            7,
        ),
        (
            "__builtin_reduce_max((float4)(*out, 7, -1, 3)) + __builtin_reduce_min((half2)(*out, -2))",
            5,
        ),
        (
            "(__builtin_object_size(out, 0) == ~0ul) + __builtin_object_size(out, 2)",
            1,
        ),
        (
            "({ if (*out) __builtin_debugtrap(); __builtin_flt_rounds(); })",
            1,
        ),
        (
            "({ long long x = *out - 3000000000; (int)(x * x * x / (x * x * 1000 + 1)); })",
            -2_999_999,
        ),
        (
            "({ unsigned long long x = *out + 3000000001; (int)(x * x * x % (x * x - 1) - x); })",
            0,
        ),
        (
            "({ long long x = *out + 0x1p70f; (int)((float)(x * 3) / 0x1p70f); })",
            3,
        ),
    ];
    for (expression, expected) in cases {
        assert_eq!(evaluate(&gpu, "", expression, ""), expected, "{expression}");
    }
    let generic = "({ int *p = __builtin_assume_aligned(out, 4); *p + 7; })";
    assert_eq!(evaluate(&gpu, "", generic, "-cl-std=CL2.0 -Werror"), 7);
    // Each work-item inverts the word once.
    let word = gpu.buffer(&[5_i32]);
    let source = "kernel void k(global int *p) { __sync_fetch_and_nand(p, -1); }";
    gpu.kernel(source, "").run(&[&word], &[1001], None);
    assert_eq!(word.read(), [!5]);
}

#[test]
fn a_live_call_of_a_function_of_cs_library_is_not_taken_for_a_dead_one() {
    let source = "float fabsf(float); kernel void k(global float *p) { *p = fabsf(*p); }";
    let gpu = Gpu::new(TGL);
    let words = "function 'fabsf' is not defined";
    assert_refused(&gpu.program(source), "", CL_BUILD_PROGRAM_FAILURE, words);
}
