//! Checks a regular expression without compiling it, which takes milliseconds for each `\w`.

use regex_syntax::ast::{
    self, Ast, ClassPerl, ClassPerlKind, ClassSetItem, RepetitionKind, RepetitionRange, Span,
    Visitor, parse::Parser,
};

use crate::{Invalid, effort::Effort};

const MOST_CHARS: usize = 10_000;
/// A unit of weight is about 100 bytes of the compiled program.
const MOST_WEIGHT: usize = 150_000;
/// Well above what [`MOST_WEIGHT`] lets through.
pub(crate) const MOST_COMPILED_BYTES: usize = 32 << 20;
/// Of `\w` and `\p{L}`, which have hundreds of ranges.
const WIDE_CLASS: usize = 500;

/// Checks the pattern of a target.
pub(crate) fn check(pattern: &str, effort: &mut Effort) -> Result<(), Invalid> {
    if effort.is_new("pattern", pattern) {
        weigh(pattern, effort).map(drop)
    } else {
        Ok(())
    }
}

pub(crate) fn check_length(pattern: &str) -> Result<(), Invalid> {
    if pattern.chars().count() <= MOST_CHARS {
        return Ok(());
    }
    Err(Invalid::new(
        "",
        format!("a regular expression may have at most {MOST_CHARS} characters"),
    ))
}

/// What it takes to compile a pattern that is well formed and not too large.
pub(crate) fn weigh(pattern: &str, effort: &mut Effort) -> Result<usize, Invalid> {
    check_length(pattern)?;
    effort.spend(pattern.len())?;
    let tree = Parser::new().parse(pattern).map_err(malformed)?;
    let weight = ast::visit(
        &tree,
        Scales {
            pattern,
            effort,
            copies: vec![1],
            weight: 0,
        },
    )?;
    if weight > MOST_WEIGHT {
        let remedy = r"lower its counts, as in \w{1,250}, or write + or * in their place";
        return Err(Invalid::new(
            "",
            format!("is too large a regular expression: {remedy}"),
        ));
    }
    Ok(weight)
}

fn malformed(error: impl std::fmt::Display) -> Invalid {
    Invalid::new("", format!("is not a regular expression: {error}"))
}

struct Scales<'a> {
    pattern: &'a str,
    effort: &'a mut Effort,
    /// How often the program repeats what is being visited, for each repetition around it.
    copies: Vec<usize>,
    weight: usize,
}

impl Scales<'_> {
    fn repeated(&self, amount: usize) -> usize {
        self.copies
            .last()
            .map_or(amount, |copies| copies.saturating_mul(amount))
    }

    /// The parser takes any name for a property.
    fn property(&mut self, span: Span) -> Result<usize, Invalid> {
        let written = &self.pattern[span.start.offset..span.end.offset];
        if self.effort.is_new("property", written) {
            self.effort.spend(WIDE_CLASS)?;
            regex_syntax::parse(written).map_err(malformed)?;
        }
        Ok(WIDE_CLASS)
    }
}

impl Visitor for Scales<'_> {
    type Output = usize;
    type Err = Invalid;

    fn finish(self) -> Result<usize, Invalid> {
        Ok(self.weight)
    }

    fn visit_pre(&mut self, part: &Ast) -> Result<(), Invalid> {
        let own = match part {
            Ast::ClassUnicode(class) => self.property(class.span)?,
            Ast::ClassPerl(class) => perl_weight(class),
            Ast::ClassBracketed(class) if class.negated => 10,
            Ast::Dot(_) => 10,
            _ => 2,
        };
        self.weight = self.weight.saturating_add(self.repeated(own));
        if let Ast::Repetition(repetition) = part {
            self.copies.push(self.repeated(copies(&repetition.op.kind)));
        }
        Ok(())
    }

    fn visit_post(&mut self, part: &Ast) -> Result<(), Invalid> {
        self.copies.pop_if(|_| matches!(part, Ast::Repetition(_)));
        Ok(())
    }

    /// Letter case is folded once for each item in brackets, by going through all of its characters.
    fn visit_class_set_item_pre(&mut self, item: &ClassSetItem) -> Result<(), Invalid> {
        let (own, folding) = match item {
            ClassSetItem::Unicode(class) => (self.property(class.span)?, 2 * WIDE_CLASS),
            ClassSetItem::Perl(class) => (
                perl_weight(class),
                if class.negated { 2 * WIDE_CLASS } else { 100 },
            ),
            ClassSetItem::Range(range) => (
                2,
                (range.end.c as usize).saturating_sub(range.start.c as usize) / 1_000,
            ),
            ClassSetItem::Ascii(_) | ClassSetItem::Bracketed(_) => (10, 2 * WIDE_CLASS),
            _ => (1, 0),
        };
        self.weight = self
            .weight
            .saturating_add(self.repeated(own))
            .saturating_add(folding);
        Ok(())
    }
}

fn perl_weight(class: &ClassPerl) -> usize {
    match class.kind {
        ClassPerlKind::Word => WIDE_CLASS,
        ClassPerlKind::Digit => 100,
        ClassPerlKind::Space => 15,
    }
}

fn copies(kind: &RepetitionKind) -> usize {
    use RepetitionRange::{AtLeast, Bounded, Exactly};
    match kind {
        RepetitionKind::Range(Exactly(count) | AtLeast(count) | Bounded(_, count)) => {
            (*count).max(1) as usize
        }
        _ => 1,
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Target;

    fn fault(pattern: &str) -> Option<String> {
        check(pattern, &mut Effort::default())
            .err()
            .map(|fault| fault.message)
    }

    #[test]
    fn what_passes_can_be_compiled() {
        for pattern in [
            r"[\w.-]{1,255}",
            r"\D{1400}",
            r".{0,12000}",
            r"(k{200}){300}",
        ] {
            assert_eq!(fault(pattern), None, "{pattern}");
            Target::regex(pattern).unwrap();
        }
        assert!(Target::regex(r"^\w{1,50}$").unwrap().is_match("Grüße"));
    }

    #[test]
    fn a_refusal_names_its_cause() {
        for (pattern, cause) in [
            ("(", "is not a regular expression"),
            (r"[a\p{Leter}]", "property not found"),
            (r"\w{1000}", "too large"),
            (
                r"((((a{4000000000}){4000000000}){4000000000})b){9}",
                "too large",
            ),
            (&r"[\s\S]".repeat(500), "too large"),
            (&"a".repeat(10_001), "at most 10000 characters"),
        ] {
            assert!(
                fault(pattern).is_some_and(|fault| fault.contains(cause)),
                "{pattern:.40}"
            );
        }
    }
}
