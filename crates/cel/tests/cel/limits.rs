//! No expression overflows the stack, or takes unbounded time or memory.

use crdplane_cel::{Value, value};

use crate::{over_the_limit, value_of};

/// A quarter of what a thread of std or tokio has.
const SMALL_STACK: usize = 512 << 10;

fn on_a_small_stack(test: impl FnOnce() + Send + 'static) {
    let thread = std::thread::Builder::new().stack_size(SMALL_STACK).spawn(test);
    thread.expect("a thread starts").join().expect("the test passes");
}

fn nested(before: &str, core: &str, after: &str, times: usize) -> String {
    [&before.repeat(times), core, &after.repeat(times)].concat()
}

/// What goes before and behind a true expression to keep it true, and how often that is allowed.
const WRAPPERS: [(&str, &str, usize); 13] = [
    ("(", ")", 249),
    ("dyn(", ")", 249),
    ("!(!(", "))", 124),
    ("false || true && !bool(false || true && !bool(", "))", 124),
    ("false ? false : ", "", 249),
    ("true ? (", ") : false", 249),
    ("", " == true", 250),
    ("[", "][0]", 249),
    ("{'a': ", "}.a", 249),
    ("{true: true}[", "]", 248),
    ("[1].all(i, ", ")", 249),
    ("false || true && [1].transformMap(k, v, false || true && ", ")[0]", 124),
    ("optional.of(1).optMap(i, ", ").value()", 124),
];

#[test]
fn the_deepest_expressions_run_on_a_small_stack() {
    on_a_small_stack(|| {
        for (before, after, times) in WRAPPERS {
            assert_eq!(value_of(&nested(before, "x", after, times), &true.into()), Ok(true.into()), "{before}x{after}");
        }
    });
}

#[test]
fn deeper_ones_are_refused() {
    on_a_small_stack(|| {
        for (before, after, _) in WRAPPERS {
            for times in [251, 1500] {
                let refusal = value_of(&nested(before, "x", after, times), &true.into()).unwrap_err();
                assert!(refusal.contains("recursion"), "{before}x{after}: {refusal}");
            }
        }
        for opener in ["(", "[", "{", "f(", "x[", "a{b:", "x?", "-(", "x.f(", "[?"] {
            assert!(value_of(&opener.repeat(20_000), &Value::Null).is_err(), "{opener}");
        }
    });
}

#[test]
fn long_flat_expressions_run() {
    on_a_small_stack(|| {
        assert_eq!(value_of(&["x"; 20_000].join("&&"), &true.into()), Ok(true.into()));
        assert_eq!(value_of(&nested("!", "x", "", 50_000), &true.into()), Ok(true.into()));
        let refusal = value_of(&nested(" ", "x", "", 100_000), &true.into()).unwrap_err();
        assert_eq!(refusal, "expression code point size exceeds limit: size: 100001, limit 100000");
    });
}

#[test]
fn the_deepest_values_are_compared_and_printed_at_the_deepest_point() {
    on_a_small_stack(|| {
        for wrap in [|inner| value!([inner]), |inner| value!({"a": inner})] as [fn(Value) -> Value; 2] {
            let deep = (0..256).fold(Value::Int(1), |inner, _| wrap(inner));
            let deeper = nested("[", "x", "]", 120);
            let core =
                format!("{deeper} == {deeper} && '%s'.format([{deeper}]) != '' && [dyn({deeper})].indexOf(1) < 0");
            assert_eq!(value_of(&nested("[1].all(i, ", &core, ")", 120), &deep), Ok(true.into()));
        }
    });
}

#[test]
fn a_type_that_doubles_is_refused() {
    let source = nested("", "[1]", ".map(a, {a: a})", 60);
    assert_eq!(value_of(&source, &Value::Null).unwrap_err(), "the expression's types are nested too deeply");
}

#[test]
fn a_value_that_doubles_is_stopped() {
    for doubling in ["a + a", "dyn([a, a])", "dyn({1: a, 2: a})"] {
        for start in [value!("text"), value!([1])] {
            let source = nested("", "[x]", &format!(".map(a, {doubling})"), 60) + ".size()";
            assert_eq!(value_of(&source, &start), over_the_limit(), "{doubling} on {start}");
        }
    }
}

#[test]
fn a_call_cannot_make_more_than_the_limit() {
    let text = Value::from("a".repeat(100_000));
    for source in ["x.replace('a', x)", "x.split('').join(x)", "lists.range(1000000)"] {
        assert_eq!(value_of(source, &text), over_the_limit(), "{source}");
    }
    assert!(value_of("lists.range(1000000000000)", &text).unwrap_err().contains("exceeds maximum allowed"));
}

#[test]
fn no_operator_hides_that_the_limit_was_reached() {
    let items: Value = (0..1000_i64).map(Value::from).collect();
    assert_eq!(value_of("x.all(a, x.all(b, true)) || true", &items), over_the_limit());
}

/// Comparing and searching cost little or nothing for what lies within a list's items.
#[test]
fn holding_an_object_many_times_counts_its_size_each_time() {
    let items: Value = (0..100_000_i64).map(Value::from).collect();
    let many = nested("", "[dyn([x])]", ".map(a, dyn([a, a]))", 17);
    assert_eq!(value_of(&format!("{many} == {many}"), &items), over_the_limit());
}
