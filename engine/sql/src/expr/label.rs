//! Piggybank's Bin, BinCond and Decode, each of which chooses one of its labels.

use pigbook_data::Type;
use pigbook_plan::Expr;

use super::{Binding, KeyUse, Value};
use crate::syntax::{Sql, case, template};
use crate::translator::Translator;
use crate::{Dialect, Result};

impl Translator<'_> {
    pub(super) fn label(
        &mut self,
        name: &str,
        operands: &[Expr],
        scope: &[Binding],
    ) -> Result<Sql> {
        let refusal = self.refusal(format_args!("this call of {name}"));
        if self.dialect == Dialect::Spark {
            return Err(refusal);
        }
        let values = self.values(operands, scope)?;
        let chosen = self.bind(values, |this, values| {
            use Type::*;
            let (first, null) = (&values[0], this.null(&Chararray));
            let is_number = |value: &Value| matches!(value.ty, Int | Long | Float | Double);
            let label = |value: &Value| match value.ty {
                Chararray | Null => Ok(value.sql.clone()),
                _ => Err(refusal.clone()),
            };
            let mut branches = vec![(template("$1 IS NULL", [first.sql.clone()]), null.clone())];
            for [a, b] in values[usize::from(name != "BinCond")..].as_chunks().0 {
                branches.push(match name {
                    "BinCond" if a.ty == Boolean => (a.sql.clone(), label(b)?),
                    "Decode"
                        if a.ty == first.ty
                            && !a.ty.is_complex()
                            && KeyUse::Equality.is_plain(&a.ty) =>
                    {
                        (template("$1 = $2", [first.sql.clone(), a.sql.clone()]), label(b)?)
                    }
                    "Bin" if is_number(first) && is_number(b) => {
                        let pair = [first, b].map(|it| this.typed(it.sql.clone(), &Double));
                        let label = case(
                            vec![(template("$1 IS NOT NULL", [b.sql.clone()]), label(a)?)],
                            None,
                        );
                        (template("$2 IS NULL OR $1 <= $2 AND NOT isnan($2)", pair), label)
                    }
                    _ => return Err(refusal.clone()),
                });
            }
            Ok(Value::new(case(branches, values.last().map(label).transpose()?), &Chararray))
        });
        Ok(chosen?.sql)
    }
}
