//! Recursive descent over the tokens.

use super::recovery::{Abandoned, Stream};
use super::token::{Set, Tok, Token};
use super::{CONDITIONAL, Element, Expr, Form, IN, INDEX, NOT, OPTIONAL_INDEX, Selection, literal, macros};
use crate::Issues;
use crate::error::Report;
use crate::escape::is_reserved;
use crate::stack::with_room;

const MAX_CHARACTERS: usize = 100_000;
/// The limit on brackets within brackets and, counted apart, on operators over operators.
const MAX_DEPTH: usize = 250;

pub(crate) fn parse(source: &str, list_extension: bool) -> Result<Expr, Issues> {
    let characters = source.chars().count();
    if characters > MAX_CHARACTERS {
        let mut report = Report::default();
        report.add(
            None,
            format_args!("expression code point size exceeds limit: size: {characters}, limit {MAX_CHARACTERS}"),
        );
        report.finish("")?;
    }
    let (closers, usable) = (Set::NONE, Set::NONE);
    let mut parser = Parser { tokens: Stream::new(source), list_extension, closers, usable, nesting: 0, height: 0 };
    let expr = parser.expression(Tok::End.into());
    // Nothing is left to give up.
    let _ = parser.tokens.expect(Tok::End, Set::NONE);
    parser.tokens.report.finish(source).map(|()| expr)
}

struct Parser<'s> {
    tokens: Stream<'s>,
    list_extension: bool,
    /// What may end the innermost expression.
    closers: Set,
    /// What may end any of the open expressions.
    usable: Set,
    nesting: usize,
    /// The longest chain of operators in what was read since the current chain began.
    height: usize,
}

type Parsed = Result<Expr, Abandoned>;

impl Parser<'_> {
    fn expression(&mut self, closers: Set) -> Expr {
        if self.nesting == MAX_DEPTH {
            self.tokens.stop(format_args!("expression recursion limit exceeded: {MAX_DEPTH}"));
            return Expr::new(0, Form::Invalid);
        }
        let outer = (self.closers, self.usable, self.nesting, self.height);
        if !closers.has(Tok::End) {
            self.usable = self.usable | Set::SUFFIX;
        }
        (self.closers, self.usable, self.nesting, self.height) = (closers, self.usable | closers, self.nesting + 1, 0);
        let mut expr = with_room(|| self.logic(true));
        if let Some(Token { at, .. }) = self.tokens.take_if(Tok::Question) {
            expr = with_room(|| self.conditional(at, expr)).unwrap_or_else(|_| Expr { at, ..self.recover(Set::NONE) });
        }
        (self.closers, self.usable, self.nesting, self.height) = (outer.0, outer.1, outer.2, self.height.max(outer.3));
        expr
    }

    fn recover(&mut self, usable: Set) -> Expr {
        self.tokens.skip_to(self.usable | usable);
        Expr::new(self.tokens.ahead(0).at, Form::Invalid)
    }

    /// Counts one more operator on top of the current chain.
    fn rise(&mut self) {
        self.height += 1;
        if self.height > MAX_DEPTH {
            self.tokens.stop("max recursion depth exceeded");
        }
    }

    fn conditional(&mut self, at: usize, condition: Expr) -> Parsed {
        let outer = (self.closers, self.usable);
        (self.closers, self.usable) = (Tok::Colon.into(), self.usable | Tok::Colon);
        let then = self.logic(true);
        (self.closers, self.usable) = outer;
        self.tokens.expect(Tok::Colon, Set::EXPRESSION)?;
        let otherwise = self.expression(self.closers);
        self.rise();
        Ok(Expr::call(at, CONDITIONAL, false, vec![condition, then, otherwise]))
    }

    fn logic(&mut self, any: bool) -> Expr {
        let (mut terms, mut operators) = (Vec::new(), Vec::new());
        loop {
            let term = if any { self.logic(false) } else { self.binary(0) };
            match self.tokens.take_if(if any { Tok::Or } else { Tok::And }) {
                Some(operator) => operators.push(operator.at),
                None if terms.is_empty() => return term,
                None => {
                    terms.push(term);
                    return Expr::new(operators[operators.len() / 2], Form::Logic(any, terms));
                }
            }
            terms.push(term);
        }
    }

    /// Reads operators that bind at least as tightly as `level`.
    fn binary(&mut self, level: usize) -> Expr {
        let outer = std::mem::take(&mut self.height);
        let mut left = self.unary().unwrap_or_else(|_| self.recover(Set::OPERATOR | Tok::Question));
        while let Some(found) =
            [Set::RELATION, Set::SUM, Set::PRODUCT].iter().position(|operators| operators.has(self.tokens.kind()))
            && found >= level
        {
            let operator = self.tokens.take();
            let right = self.binary(found + 1);
            let name = if operator.kind == Tok::In { IN } else { &["_", operator.text, "_"].concat() };
            left = Expr::call(operator.at, name, false, vec![left, right]);
            self.rise();
        }
        self.height = self.height.max(outer);
        left
    }

    fn unary(&mut self) -> Parsed {
        self.tokens.align(Set::EXPRESSION)?;
        let first = self.tokens.ahead(0);
        let name = match (first.kind, self.tokens.ahead(1).kind) {
            (Tok::Not, _) => NOT,
            (Tok::Minus, Tok::Int | Tok::Float) => return self.member(),
            (Tok::Minus, second) if Set::MEMBER.has(second) => "-_",
            (Tok::Minus, _) => return Err(self.tokens.dead_end(1)),
            (kind, _) if Set::MEMBER.has(kind) => return self.member(),
            _ => return Err(self.tokens.dead_end(0)),
        };
        let mut odd = false;
        while self.tokens.take_if(first.kind).is_some() {
            odd = !odd;
            let expected = Set::MEMBER | first.kind;
            if !expected.has(self.tokens.kind()) {
                self.tokens.unwanted(expected);
                self.tokens.skip_to(expected | self.usable | Set::OPERATOR | Tok::Question);
            }
        }
        let operand = self.member()?;
        Ok(if odd { Expr::call(first.at, name, false, vec![operand]) } else { operand })
    }

    fn member(&mut self) -> Parsed {
        let mut expr = self.primary().unwrap_or_else(|_| self.recover(Set::OPERATOR | Set::SUFFIX | Tok::Question));
        loop {
            expr = match self.tokens.kind() {
                Tok::Dot => self.selection(expr)?,
                Tok::OpenBracket => self.index(expr)?,
                _ => return Ok(expr),
            };
            self.rise();
        }
    }

    /// Takes the bracket that ends an operand.
    fn close(&mut self, bracket: Tok) -> Result<(), Abandoned> {
        self.tokens.expect(bracket, Set::OPERATOR | Set::SUFFIX | Tok::Question | self.closers)
    }

    fn selection(&mut self, operand: Expr) -> Parsed {
        let optional = self.tokens.ahead(1).kind == Tok::Question;
        if !optional && !Set::FIELD.has(self.tokens.ahead(1).kind) {
            return Err(self.tokens.dead_end(1));
        }
        let at = self.tokens.take().at;
        self.tokens.take_if(Tok::Question);
        self.tokens.align(Set::FIELD)?;
        let field = self.tokens.take();
        if field.kind == Tok::Quoted {
            self.tokens.report.add(field.at, "unsupported syntax: '`'");
        } else if !optional && self.tokens.kind() == Tok::OpenParen {
            return self.call(field.text, Some(operand));
        }
        let selection = if optional { Selection::Optional } else { Selection::Plain };
        Ok(Expr::new(at, Form::Select(operand.into(), field.text.into(), selection)))
    }

    fn index(&mut self, operand: Expr) -> Parsed {
        let at = self.tokens.take().at;
        self.tokens.align(Set::EXPRESSION | Tok::Question)?;
        let Element { optional, value } = self.element(Tok::CloseBracket.into());
        self.close(Tok::CloseBracket)?;
        Ok(Expr::call(at, if optional { OPTIONAL_INDEX } else { INDEX }, false, vec![operand, value]))
    }

    fn element(&mut self, closers: Set) -> Element {
        Element { optional: self.tokens.take_if(Tok::Question).is_some(), value: self.expression(closers) }
    }

    fn call(&mut self, name: &str, target: Option<Expr>) -> Parsed {
        let at = self.tokens.take().at;
        let method = target.is_some();
        let mut args = Vec::from_iter(target);
        self.tokens.align(Set::EXPRESSION | Tok::CloseParen)?;
        let mut more = Set::EXPRESSION.has(self.tokens.kind());
        while more {
            args.push(self.expression(Tok::Comma | Tok::CloseParen));
            more = self.tokens.take_if(Tok::Comma).is_some();
        }
        let call = macros::expand(at, name, method, args, self.list_extension).unwrap_or_else(|(at, message)| {
            self.tokens.report.add(at, message);
            Expr::new(at, Form::Invalid)
        });
        self.close(Tok::CloseParen).map(|()| call)
    }

    fn primary(&mut self) -> Parsed {
        let at = self.tokens.ahead(0).at;
        match self.tokens.kind() {
            Tok::Identifier | Tok::Dot => self.name(),
            Tok::OpenParen => {
                self.tokens.take();
                let inner = self.expression(Tok::CloseParen.into());
                self.close(Tok::CloseParen).map(|()| inner)
            }
            Tok::OpenBracket => {
                let element = |parser: &mut Self, closers| Ok(parser.element(closers));
                Ok(Expr::new(at, Form::List(self.sequence(Set::EXPRESSION, Tok::CloseBracket, element)?)))
            }
            Tok::OpenBrace => {
                Ok(Expr::new(at, Form::Map(self.sequence(Set::EXPRESSION, Tok::CloseBrace, Self::entry)?)))
            }
            _ => self.literal(),
        }
    }

    fn literal(&mut self) -> Parsed {
        let at = self.tokens.ahead(0).at;
        let negative = self.tokens.kind() == Tok::Minus;
        if !(if negative { Tok::Int | Tok::Float } else { Set::LITERAL }).has(self.tokens.ahead(negative.into()).kind) {
            return Err(self.tokens.dead_end(negative.into()));
        }
        self.tokens.take_if(Tok::Minus);
        let form = literal::value(self.tokens.take(), negative).map(Form::Literal).unwrap_or_else(|message| {
            self.tokens.report.add(at, message);
            Form::Invalid
        });
        Ok(Expr::new(at, form))
    }

    /// Reads items between brackets, with commas between them and perhaps one after.
    fn sequence<T>(
        &mut self,
        first: Set,
        bracket: Tok,
        item: impl Fn(&mut Self, Set) -> Result<T, Abandoned>,
    ) -> Result<Vec<T>, Abandoned> {
        let (first, closers) = (first | Tok::Question, Tok::Comma | bracket);
        self.tokens.take();
        self.tokens.align(first | closers)?;
        let mut items = Vec::new();
        let mut more = first.has(self.tokens.kind());
        while more {
            match item(self, closers) {
                Ok(item) => items.push(item),
                Err(Abandoned) => drop(self.recover(closers | Set::OPERATOR | Set::SUFFIX | Tok::Question)),
            }
            more = first.has(self.tokens.ahead(1).kind) && self.tokens.take_if(Tok::Comma).is_some();
        }
        self.tokens.align(closers)?;
        self.tokens.take_if(Tok::Comma);
        self.close(bracket).map(|()| items)
    }

    fn entry(&mut self, closers: Set) -> Result<(Expr, Element), Abandoned> {
        let (outer, reported) = (self.usable, self.tokens.report.len());
        self.usable = outer | closers;
        let Element { optional, value: key } = self.element(Tok::Colon.into());
        self.usable = outer;
        // Of a key without a value, Kubernetes reports only the syntax.
        self.tokens
            .expect(Tok::Colon, Set::EXPRESSION)
            .inspect_err(|_| self.tokens.report.keep_only_syntax_after(reported))?;
        Ok((key, Element { optional, value: self.expression(closers) }))
    }

    /// A variable, a call or a message.
    fn name(&mut self) -> Parsed {
        let start = self.tokens.ahead(0);
        let mut last = usize::from(start.kind == Tok::Dot);
        let token = self.tokens.ahead(last);
        if token.kind != Tok::Identifier {
            return Err(self.tokens.dead_end(last));
        }
        while self.tokens.ahead(last + 1).kind == Tok::Dot && self.tokens.ahead(last + 2).kind == Tok::Identifier {
            last += 2;
        }
        if self.tokens.ahead(last + 1).kind == Tok::OpenBrace {
            return self.message(last + 1);
        }
        self.tokens.take_if(Tok::Dot);
        self.tokens.take();
        if is_reserved(token.text) {
            self.tokens.report.add(start.at, format_args!("reserved identifier: {}", token.text));
        }
        let name = if start.kind == Tok::Dot { &[".", token.text].concat() } else { token.text };
        if self.tokens.kind() == Tok::OpenParen {
            return self.call(name, None);
        }
        Ok(Expr::new(token.at, Form::Name(name.into())))
    }

    fn message(&mut self, name_tokens: usize) -> Parsed {
        let name = (0..name_tokens).map(|_| self.tokens.take().text).collect();
        let at = self.tokens.ahead(0).at;
        let fields = self.sequence(Set::FIELD, Tok::CloseBrace, |parser, closers| {
            let optional = parser.tokens.take_if(Tok::Question).is_some();
            parser.tokens.align(Set::FIELD)?;
            let field = parser.tokens.take().text.to_owned();
            let field = Expr::new(parser.tokens.ahead(0).at, Form::Literal(field.into()));
            parser.tokens.expect(Tok::Colon, Set::EXPRESSION)?;
            Ok((field, Element { optional, value: parser.expression(closers) }))
        })?;
        Ok(Expr::new(at, Form::Message(name, fields)))
    }
}
