//! The small languages inside objects and requests.

use std::sync::LazyLock;

use crdplane_cel::{COST_LIMIT, Environment, Kind, ListSemantics, Shape, Type, Val};
use crdplane_object::quantity::Quantity;
use crdplane_object::selector::{FieldSelector, LabelSelector};
use crdplane_object::url::Url;
use crdplane_object::{Path, Release, Value, compare_versions, time, value};
use crdplane_re2::Regex;
use crdplane_resource::jsonpath::JsonPath;
use crdplane_schema::Schema;

use crate::text;

static OBJECT: LazyLock<Value> = LazyLock::new(
    || value!({"n": 3, "s": "añb,世", "l": [{"k": "a", "n": 1}, {"k": "b", "n": 2.5}], "m": {"a.b": "c", "z": null}}),
);

static SHAPE: LazyLock<Shape> = LazyLock::new(|| {
    let item = Shape::object([("k", Shape::string()), ("n", Shape::new(Kind::Number))]);
    let list = Shape::new(Kind::List(item, ListSemantics::Keyed(vec!["k".into()])));
    let map = Shape::new(Kind::Map(Shape::string().nullable(true)));
    Shape::object([("n", Shape::integer()), ("s", Shape::string()), ("l", list), ("m", map)])
});

/// `x` is an object with a schema, and `d` the same without.
pub fn cel(input: &[u8]) -> Option<()> {
    let environment = Environment::new().for_stored_expressions(true).sizes_from(&SHAPE);
    let environment = environment.variable("x", SHAPE.declared("X")?).variable("d", Type::Dyn);
    let checked = environment.check(text(input)?).map_err(|issues| issues.to_string()).ok()?;
    checked.estimated_cost();
    let program = checked.plan().ok()?;
    let evaluation = program.run(&[Val::shaped(&OBJECT, &SHAPE), Ok(Val::json(&OBJECT))]);
    let value = evaluation.result.ok()?;
    assert!(evaluation.cost <= COST_LIMIT, "{value} cost {}", evaluation.cost);
    value.to_json();
    Some(())
}

/// A pattern, and on the following lines a text.
pub fn pattern(input: &[u8]) -> Option<()> {
    let (pattern, subject) = text(input)?.split_once('\n')?;
    let regex = Regex::new(pattern).map_err(|error| error.to_string()).ok()?;
    let matches: Vec<_> = regex.find_all(subject).collect();
    assert_eq!(regex.is_match(subject), !matches.is_empty());
    assert!(matches.concat().len() <= subject.len());
    Some(())
}

pub fn jsonpath(input: &[u8]) -> Option<()> {
    JsonPath::parse(text(input)?).ok()?.first(&OBJECT);
    Some(())
}

pub fn selectors(input: &[u8]) -> Option<()> {
    let labels = LabelSelector::parse(text(input)?, Release::NEWEST).ok().map(|selector| {
        let reread =
            LabelSelector::parse(&selector.to_string(), Release::NEWEST).expect("a selector reads what it prints");
        let labels = value!({"a": "b", "n": "3", "e": ""});
        assert_eq!(reread.matches_labels(&labels), selector.matches_labels(&labels));
    });
    let fields = FieldSelector::parse(text(input)?).ok().map(|selector| {
        let reread = FieldSelector::parse(&selector.to_string()).expect("a selector reads what it prints");
        assert_eq!(reread.matches(|_| "b"), selector.matches(|_| "b"));
    });
    labels.or(fields)
}

const FORMATS: &str = "bsonobjectid byte cidr creditcard date date-time duration email hexcolor hostname ipv4 ipv6 \
    isbn mac rgbcolor ssn uri uuid uuid4";
const CONVERSIONS: &str = "[ip(s)] == [] || [cidr(s)] == [] || url(s).getQuery() == {} || [semver(s, true)] == [] || \
    string(timestamp(s)) == '' || timestamp(0).getHours(s) < 0 || s.format([dyn(1), 1.5, 'a']) == '' || false";

/// Every reader of a string with a form of its own.
pub fn formats(input: &[u8]) -> Option<()> {
    static SCHEMAS: LazyLock<Vec<Schema>> = LazyLock::new(|| {
        FORMATS.split(' ').map(|format| Schema::new(&value!({"format": format}), Release::NEWEST)).collect()
    });
    static PROGRAM: LazyLock<crdplane_cel::Program> =
        LazyLock::new(|| Environment::new().variable("s", Type::String).compile(CONVERSIONS).expect("it compiles"));
    let text = text(input)?;
    let value = Value::from(text);
    SCHEMAS.iter().for_each(|schema| schema.validate(&value, &Path::Root, &mut Vec::new()));
    PROGRAM.run(&[Ok(text.into())]);
    for kind in [Kind::Bytes, Kind::Date, Kind::DateTime, Kind::Duration] {
        drop(Val::shaped(&value, &Shape::new(kind)).map(|read| read.to_string()));
    }
    drop((Url::parse(text), Url::parse_request(text), time::parse(text).map(time::format)));
    assert_eq!(compare_versions(text, "v1beta1"), compare_versions("v1beta1", text).reverse());
    if let Ok(quantity) = Quantity::parse(text) {
        let _ = (quantity.to_string(), quantity.approximate(), quantity.as_i64(), quantity.scaled(-3));
        assert!(quantity.checked_sub(&quantity).is_none_or(|nothing| nothing.sign() == 0));
    }
    Some(())
}
