//! Calls of functions, and of the operators that evaluate all their operands.

use super::Machine;
use crate::error::fail;
use crate::library::{Body, regex, time};
use crate::plan::Call;
use crate::{EvalError, Outcome, Val};

impl<'a> Machine<'_, 'a> {
    /// As in Kubernetes, a call with one or two arguments is charged even if one of them fails.
    pub(super) fn call(&mut self, call: &'a Call) -> Outcome<'a> {
        match &*call.args {
            [only] => match self.value(only) {
                Ok(only) => self.apply(call, &[only]),
                Err(error) => self.charge_anyway(call, &[Val::Null], error),
            },
            [first, second] => match self.value(first) {
                Err(error) if call.stops_early => Err(error),
                first => match (first, self.value(second)) {
                    (Ok(first), Ok(second)) => self.apply(call, &[first, second]),
                    (Err(error), second) => self.charge_anyway(call, &[Val::Null, second.unwrap_or(Val::Null)], error),
                    (Ok(first), Err(error)) => self.charge_anyway(call, &[first, Val::Null], error),
                },
            },
            _ => self.call_with_many(call),
        }
    }

    /// It stops at the first argument that fails, and is charged only if that is the last.
    #[inline(never)]
    fn call_with_many(&mut self, call: &'a Call) -> Outcome<'a> {
        let mut args = Vec::with_capacity(call.args.len());
        for arg in &call.args {
            match self.value(arg) {
                Ok(arg) => args.push(arg),
                Err(error) if args.len() + 1 == call.args.len() => return self.charge_anyway(call, &args, error),
                Err(error) => return Err(error),
            }
        }
        self.apply(call, &args)
    }

    #[cold]
    fn charge_anyway(&mut self, call: &Call, args: &[Val<'a>], error: EvalError) -> Outcome<'a> {
        self.meter.charge(call.cost.before(args).saturating_add(call.cost.after(None)));
        Err(error)
    }

    fn apply(&mut self, call: &Call, args: &[Val<'a>]) -> Outcome<'a> {
        self.meter.charge(call.cost.before(args));
        self.meter.within_limits()?;
        let result = self.dispatch(call, args);
        self.meter.charge(call.cost.after(result.as_ref().ok()));
        match result {
            Ok(value) => self.meter.admit(value),
            Err(EvalError::CostLimit) => Err(self.meter.exhaust()),
            failed => failed,
        }
    }

    pub(super) fn dispatch(&self, call: &Call, args: &[Val<'a>]) -> Outcome<'a> {
        for overload in &call.overloads {
            let fits = || args.iter().zip(&overload.parameters).all(|(arg, parameter)| arg.is_a(parameter));
            match (&overload.body, &call.pattern) {
                (Body::Open(run), _) => return run(args),
                (Body::Guarded(run), _) if fits() => return run(args),
                (Body::ByRelease(run), _) if fits() => return run(args, call.release),
                (Body::Zoned(run), _) if fits() => {
                    return time::check_zone(args[1].text(), call.release).and_then(|()| run(args));
                }
                (Body::Host, _) if fits() => return self.host.call(overload.name, args),
                (Body::Pattern(run), Some(pattern)) => {
                    return if fits() { run(pattern, args) } else { Err(EvalError::no_overload()) };
                }
                (Body::Pattern(run), None) if fits() => {
                    return run(&regex::compile_for(overload.name, args[1].text())?, args);
                }
                (Body::Pattern(_), None) if overload.name == "matches" => return Err(regex::misapplied(&args[0])),
                _ => {}
            }
        }
        let name = call.overloads.first().map_or("", |overload| overload.name);
        fail!("no such overload: {name}({})", args.iter().map(Val::type_name).collect::<Vec<_>>().join(", "))
    }
}
