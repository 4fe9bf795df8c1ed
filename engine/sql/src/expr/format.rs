//! SPRINTF with a constant format of `%s`, `%b`, `%c` and `%d`, which may have a width.

use pigbook_data::Type;
use pigbook_plan::Expr;

use super::{Binding, Value};
use crate::syntax::{Sql, all_of, call, case, column, number, template};
use crate::translator::Translator;
use crate::{Dialect, Result};

impl Translator<'_> {
    pub(super) fn sprintf(&mut self, operands: &[Expr], scope: &[Binding]) -> Result<Sql> {
        if self.dialect == Dialect::Spark {
            return Err(self.refusal("SPRINTF"));
        }
        let format = self.constant_text(&operands[0], "a format")?;
        let values = self.values(&operands[1..], scope)?;
        let text = self.bind(values, |this, values| {
            let refusal = this.refusal("this format").hint("%s, %b, %c and %d are translated");
            let (mut pieces, mut rest, mut unused) = (Vec::new(), &*format, values.iter());
            while let Some((before, after)) = rest.split_once('%') {
                pieces.extend((!before.is_empty()).then(|| this.string(before)));
                let size = after.find(|c: char| c.is_ascii_alphabetic() || c == '%');
                let (specifier, after) = after.split_at(size.ok_or_else(|| refusal.clone())? + 1);
                let piece = match specifier {
                    "%" => Some(this.string("%")),
                    "n" => Some(this.string("\n")),
                    _ => {
                        unused.next().map(|it| this.formatted(specifier, it)).transpose()?.flatten()
                    }
                };
                pieces.push(piece.ok_or_else(|| refusal.clone())?);
                rest = after;
            }
            pieces.push(this.string(rest));
            let text = call("concat", pieces);
            let are_given =
                all_of(values.iter().map(|it| template("$1 IS NOT NULL", [it.sql.clone()])));
            let text = are_given.map_or(text.clone(), |test| case(vec![(test, text)], None));
            Ok(Value::new(text, &Type::Chararray))
        });
        Ok(text?.sql)
    }

    /// Formats a value. Returns `None` for a specifier that is not translated.
    fn formatted(&mut self, specifier: &str, value: &Value) -> Result<Option<Sql>> {
        let (sizes, letter) = specifier.split_at(specifier.len() - 1);
        let (sizes, is_left) = sizes.strip_prefix('-').map_or((sizes, false), |it| (it, true));
        let (width, most) = sizes.split_once('.').map_or((sizes, None), |it| (it.0, Some(it.1)));
        let is_size = |it: &str| it.parse::<u16>().is_ok() && !it.starts_with(['+', '0']);
        if !(most.is_none_or(is_size) && (is_size(width) || width.is_empty() && !is_left)) {
            return Ok(None);
        }
        let mut text = match (letter, &value.ty, most) {
            ("s" | "S", ..)
            | ("b" | "B", Type::Boolean, _)
            | ("d", Type::Int | Type::Long, None) => self.text(value.clone())?,
            ("c", Type::Int, None) => call("chr", [value.sql.clone()]),
            _ => return Ok(None),
        };
        if let Some(most) = most {
            text = self.call("substring", [text, number(0), number(most)])?;
        }
        if matches!(letter, "S" | "B") {
            text = self.call("upper", [text])?;
        }
        if !width.is_empty() {
            text = self.call("justified", [text, number(width), column(&is_left.to_string())])?;
        }
        Ok(Some(text))
    }
}
