//! The Common Expression Language as Kubernetes has it: the same types, libraries, messages and costs.
//!
//! This is a public API, and needs nothing else of crdplane but its JSON [`Value`].
//!
//! An [`Environment`] declares variables. It checks an expression, which gives its type and its estimated cost, and
//! the result is planned as a [`Program`]. A program borrows the JSON that it runs on, and counts its cost as it goes.
//!
//! ```
//! use crdplane_cel::{Environment, Shape, Type, Val, value};
//!
//! let shape = Shape::object([("replicas", Shape::integer()), ("zones", Shape::list(Shape::string(), Some(3)))]);
//! let environment = Environment::new().variable("self", shape.declared("Spec").ok_or("no type")?).sizes_from(&shape);
//!
//! let checked = environment.check("self.zones.all(zone, zone.startsWith('eu-')) && self.replicas > 0")?;
//! assert_eq!(checked.result_type(), &Type::Bool);
//! assert_eq!(checked.estimated_cost(), 21);
//!
//! let program = checked.plan()?;
//! let spec = value!({"replicas": 2, "zones": ["eu-1", "us-1"]});
//! let evaluation = program.run(&[Val::shaped(&spec, &shape)]);
//! assert_eq!(evaluation.result?.as_bool(), Some(false));
//! assert_eq!(evaluation.cost, 13);
//!
//! let error = environment.check("self.replica > 0").unwrap_err();
//! assert_eq!(error.issues()[0].message, "undefined field 'replica'");
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod check;
mod cost;
mod environment;
mod error;
mod escape;
mod estimate;
mod eval;
mod library;
mod plan;
mod shape;
mod size_limit;
mod stack;
mod syntax;
mod types;
mod value;

pub use crdplane_object::{Release, Value, value};
pub use environment::{Checked, Environment, Function};
pub use error::{CompileError, EvalError, Issue, Issues};
pub use escape::escape;
pub use eval::{COST_LIMIT, Evaluation, Host, Program};
pub use shape::{Kind, ListSemantics, MAX_REQUEST_BYTES, Shape};
// For `crdplane diff`, and no part of the public API.
#[doc(hidden)]
pub use size_limit::is_slack_size_limit;
pub use types::{ObjectType, Type};
pub use value::{Outcome, Text, Timestamp, Val};

/// Checks only that `source` is well formed.
pub fn check_syntax(source: &str) -> Result<(), Issues> {
    syntax::parse(source, false).map(drop)
}
