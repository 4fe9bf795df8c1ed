//! MATCHES and the functions that take a regular expression.

use pigbook_data::regex::{JavaRegex, MatchScope};
use pigbook_data::{self as data, OpenSchemaFieldType, Schema, Type};
use pigbook_functions::BoundBuiltin;
use pigbook_plan::Expr;

use super::cast::constant;
use super::{Binding, Value};
use crate::syntax::{Sql, case, number, template};
use crate::translator::Translator;
use crate::{Dialect, Result};

impl Translator<'_> {
    pub(super) fn regex_function(
        &mut self,
        name: &str,
        function: &BoundBuiltin,
        expr: &Expr,
        scope: &[Binding],
    ) -> Result<Sql> {
        let operands = &*expr.operands;
        let source = match operands.get(1) {
            Some(pattern) => self.constant_text(pattern, "a regular expression")?,
            None => r"\s".to_owned(),
        };
        let flag = function.constructor().first().map(|it| it.eq_ignore_ascii_case("true"));
        let is_whole = flag.unwrap_or(matches!(name, "REGEX_EXTRACT_ALL" | "RegexMatch"));
        let pattern = match name {
            "MATCHES" => JavaRegex::for_matches_constant(&source),
            _ if is_whole => JavaRegex::new(&source, MatchScope::Whole),
            _ => JavaRegex::new(&source, MatchScope::Anywhere),
        };
        // REPLACE and STRSPLIT give null for a malformed pattern. The others fail when they are bound.
        let Ok(pattern) = pattern else { return Ok(self.null(&expr.ty)) };
        let pattern = self.portable(&pattern, &source)?;
        let text = self.value_as(&operands[0], &Type::Chararray, scope)?;
        let text = self.searched(text, &pattern)?;
        let reads_groups = name.starts_with("REGEX_");
        if reads_groups && !pattern.has_fixed_groups && self.dialect == Dialect::Spark {
            return Err(self.refusal("a group that may take no part in a match"));
        }
        let splits_characters =
            matches!((name, &*source, operands), ("STRSPLIT", "" | "|", [_, _]));
        if pattern.can_be_empty
            && !splits_characters
            && !matches!(name, "MATCHES" | "RegexMatch" | "REGEX_EXTRACT" | "REGEX_EXTRACT_ALL")
        {
            return Err(self.refusal(format_args!("{name} with a pattern that can match no text")));
        }
        let texts = Type::Tuple(Schema::unknown(OpenSchemaFieldType::Raw));
        let pieces = match name {
            "MATCHES" => return self.call("matches", [text, pattern.sql]),
            _ if splits_characters => {
                self.call_for("an empty pattern", "characters", vec![text])?
            }
            "RegexMatch" => {
                let is_match = self.call("matches", [text, pattern.sql])?;
                return Ok(self.typed(is_match, &Type::Int));
            }
            "REPLACE" => {
                let replacement = self.constant_text(&operands[2], "a replacement")?;
                let replacement = self.replacement(&replacement, pattern.groups)?;
                return self.call("replace", [text, pattern.sql, replacement]);
            }
            "REGEX_EXTRACT" => {
                return match constant(&operands[2]) {
                    Some(data::Value::Int(group))
                        if (0..=pattern.groups as i32).contains(&group) =>
                    {
                        self.call("group", [text, pattern.sql, number(group)])
                    }
                    Some(_) => Ok(self.null(&expr.ty)),
                    None if self.dialect == Dialect::Spark => {
                        Err(self.refusal("a group number that is not a constant"))
                    }
                    None => {
                        let values = vec![
                            Value::new(text, &Type::Chararray),
                            self.value(&operands[2], scope)?,
                        ];
                        let chosen = self.bind(values, |this, values| {
                            let mut branches = Vec::new();
                            for group in 0..=pattern.groups {
                                let test =
                                    template("$1 = $2", [values[1].sql.clone(), number(group)]);
                                let arguments =
                                    [values[0].sql.clone(), pattern.sql.clone(), number(group)];
                                branches.push((test, this.call("group", arguments)?));
                            }
                            Ok(Value::new(case(branches, None), &Type::Chararray))
                        });
                        Ok(chosen?.sql)
                    }
                };
            }
            "REGEX_EXTRACT_ALL" => {
                let groups = self.bind(vec![Value::new(text, &Type::Chararray)], |this, text| {
                    let arguments = |at| [text[0].sql.clone(), pattern.sql.clone(), number(at)];
                    let groups = (1..=pattern.groups).map(|at| this.call("group", arguments(at)));
                    let groups = groups.collect::<Result<_>>()?;
                    let is_match =
                        this.call("matches", [text[0].sql.clone(), pattern.sql.clone()])?;
                    Ok(Value::new(
                        case(vec![(is_match, this.list_of(groups, &texts))], None),
                        &texts,
                    ))
                });
                groups?.sql
            }
            "REGEX_SEARCH" => self.call_for(name, "search", vec![text, pattern.sql])?,
            _ => {
                let limit = operands.get(2).map_or(Some(data::Value::Int(0)), constant);
                let Some(data::Value::Int(limit)) = limit else {
                    return Err(self.refusal("a limit that is not a constant"));
                };
                self.call_for(name, "split", vec![text, pattern.sql, number(limit)])?
            }
        };
        let each = |this: &mut Self, piece: Value| {
            let piece = Value::new(piece.sql, &Type::Chararray);
            let piece = match expr.schema().element() {
                Some(element) => Value::new(this.cast(piece, &element.ty())?, &element.ty()),
                None => piece,
            };
            Ok(match (&expr.ty, expr.schema().element()) {
                (Type::Tuple(_), _) => piece,
                (_, Some(_)) => Value::new(this.list(vec![piece.sql]), &Type::Null),
                (_, None) => this.tuple(vec![piece], &expr.schema()),
            })
        };
        Ok(self.map_items(Value::new(pieces, &texts), each)?.sql)
    }

    /// Translates REPLACE_MULTI with a constant map, whose entries apply in the order of Java's
    /// HashMap. It leaves a blank text as it is.
    pub(super) fn replace_each(
        &mut self,
        text: &Expr,
        map: &Expr,
        scope: &[Binding],
    ) -> Result<Sql> {
        let refusal = self.refusal("this call of REPLACE_MULTI");
        let (Some(data::Value::Map(mut entries)), Dialect::DuckDb) = (constant(map), self.dialect)
        else {
            return Err(refusal);
        };
        let buckets = (entries.len() * 4).div_ceil(3).next_power_of_two().max(16);
        entries.sort_by_key(|(key, _)| {
            let hash = key
                .encode_utf16()
                .fold(0u32, |hash, unit| hash.wrapping_mul(31).wrapping_add(unit.into()));
            (hash ^ (hash >> 16)) as usize % buckets
        });
        let text = self.value(text, scope)?;
        self.unless_null(text, |this, text| {
            let mut replaced = text.sql.clone();
            for (source, replacement) in &entries {
                let pattern =
                    JavaRegex::new(source, MatchScope::Anywhere).map_err(|_| refusal.clone())?;
                let pattern = this.portable(&pattern, source)?;
                let (data::Value::Chararray(replacement), false) =
                    (replacement, pattern.can_be_empty)
                else {
                    return Err(refusal);
                };
                let replacement = this.replacement(replacement, pattern.groups)?;
                let searched = this.searched(replaced, &pattern)?;
                replaced = this.call("replace", [searched, pattern.sql, replacement])?;
            }
            let is_blank = template("$1 = ''", [this.call("trim", [text.sql.clone()])?]);
            Ok(case(vec![(is_blank, text.sql)], Some(replaced)))
        })
    }

    pub(super) fn constant_text(&self, expr: &Expr, what: &str) -> Result<String> {
        match constant(expr) {
            Some(data::Value::Chararray(text)) => Ok(text),
            _ => Err(self.refusal(format_args!("{what} that is not a constant"))),
        }
    }

    /// Converts a replacement from Java's syntax.
    fn replacement(&self, java: &str, groups: usize) -> Result<Sql> {
        let (mut rest, mut text) = (java.chars(), String::new());
        let refusal = || self.refusal("a replacement that is malformed or names a group");
        while let Some(c) = rest.next() {
            if c == '$' {
                let group = rest.next().and_then(|digit| digit.to_digit(10));
                let group = group.filter(|&group| group as usize <= groups).ok_or_else(refusal)?;
                if (group == 0 || groups > 9)
                    && rest.as_str().starts_with(|c: char| c.is_ascii_digit())
                {
                    return Err(refusal());
                }
                text += &format!("\\{group}");
                continue;
            }
            let c = if c == '\\' { rest.next().ok_or_else(refusal)? } else { c };
            text.extend((c == '\\').then_some('\\').into_iter().chain([c]));
        }
        Ok(self.string(if self.dialect == Dialect::Spark { java } else { &text }))
    }
}
