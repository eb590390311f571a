//! How a command ends when it cannot do its work.

use std::fmt::Display;
use std::process::ExitCode;

use crdplane_server::Error;

/// What a command returns: its own exit code, or a failure to report.
pub type Outcome = Result<ExitCode, Failure>;

const REFUSED: u8 = 1;
const WRONG_USAGE: u8 = 2;
const COULD_NOT_RUN: u8 = 3;

/// The exit code of a command that has printed its findings.
pub fn verdict(is_fine: bool) -> ExitCode {
    if is_fine { ExitCode::SUCCESS } else { ExitCode::from(REFUSED) }
}

pub struct Failure {
    code: u8,
    message: String,
}

impl Failure {
    pub fn refusal(message: impl Display) -> Self {
        Self { code: REFUSED, message: message.to_string() }
    }

    pub fn wrong_usage(message: impl Display) -> Self {
        Self { code: WRONG_USAGE, message: message.to_string() }
    }

    pub fn could_not_run(message: impl Display) -> Self {
        Self { code: COULD_NOT_RUN, message: message.to_string() }
    }

    /// For a server that did not start.
    pub fn of_start(error: Error) -> Self {
        match error {
            Error::Gate(_) | Error::NoPlaceForSnapshot => Self::wrong_usage(error),
            Error::StepBack { .. } => Self::refusal(error),
            _ => error.into(),
        }
    }

    pub fn report(&self) -> ExitCode {
        // The message may quote a manifest, which must not drive the terminal.
        let visible = |c: char| if c.is_control() && c != '\n' { char::REPLACEMENT_CHARACTER } else { c };
        eprintln!("error: {}", self.message.chars().map(visible).collect::<String>());
        ExitCode::from(self.code)
    }
}

impl<E: std::error::Error> From<E> for Failure {
    fn from(error: E) -> Self {
        Self::could_not_run(error)
    }
}
