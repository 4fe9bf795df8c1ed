//! Works out the type and the spelling of a column from its values.

use pigbook_data::datetime::Zone;
use pigbook_data::text::excerpt;
use pigbook_data::{Type, Warning};

use super::cell::{Spelling, boolean, is_placeholder};
use super::dates::{self, Order};
use super::numbers::{self, Mark, Number};

const MARKS: [Mark; 2] = [Mark::Point, Mark::Comma];
const ORDERS: [Order; 2] = [Order::DayFirst, Order::MonthFirst];

/// A spreadsheet's numbers for the days from 1970 to 2099.
const SERIAL_DAYS: std::ops::Range<i64> = 25_569..73_051;

#[derive(Clone, Debug, Default)]
pub struct Tally {
    /// The values so far, placeholders aside.
    values: usize,
    booleans: usize,
    /// For each of [`MARKS`].
    numbers: [Fit; 2],
    wholes: [usize; 2],
    /// For each of [`ORDERS`].
    dates: [Fit; 2],
    /// Numbers with a currency, a unit or an accountant's sign.
    dressed: usize,
    codes: usize,
    serial_days: usize,
    has_comma: bool,
    has_placeholder: bool,
}

/// How many values one reading fits, and the first that it does not.
#[derive(Clone, Debug, Default)]
struct Fit {
    count: usize,
    first_odd: Option<String>,
}

impl Tally {
    /// `text` is trimmed and not empty.
    pub fn add(&mut self, text: &str, place: impl Fn() -> String) {
        if is_placeholder(text) {
            self.has_placeholder = true;
            return;
        }
        if self.is_plainly_text() {
            return;
        }
        let is_digital =
            text.bytes().any(|byte| byte.is_ascii_digit()) || numbers::is_infinite(text);
        let numbers = MARKS.map(|mark| is_digital.then(|| numbers::parse(text, mark)).flatten());
        let is_number = numbers.iter().any(Option::is_some);
        let dates = ORDERS.map(|order| {
            is_digital && !is_number && dates::parse(text, order, &Zone::utc()).is_some()
        });
        let example = || format!("{} ({})", excerpt(text.as_bytes()), place());
        for at in 0..2 {
            self.numbers[at].add(numbers[at].is_some(), example);
            self.wholes[at] += usize::from(matches!(numbers[at], Some(Number::Whole(_))));
            self.dates[at].add(dates[at], example);
        }
        if is_digital && !is_number {
            let is_amount =
                |bare: String| MARKS.iter().any(|&mark| numbers::parse(&bare, mark).is_some());
            self.dressed += usize::from(numbers::undressed(text).is_some_and(is_amount));
            self.codes += usize::from(numbers::is_code(text));
        }
        self.serial_days +=
            usize::from(matches!(numbers[0], Some(Number::Whole(it)) if SERIAL_DAYS.contains(&it)));
        self.booleans += usize::from(boolean(text).is_some());
        self.has_comma |= text.contains(',');
        self.values += 1;
    }

    pub fn is_empty(&self) -> bool {
        self.values == 0 && !self.has_placeholder
    }

    pub fn has_placeholder(&self) -> bool {
        self.has_placeholder
    }

    pub fn has_comma(&self) -> bool {
        self.has_comma
    }

    /// The spellings that the values leave no doubt about.
    pub fn evidence(&self) -> Spelling {
        fn only<T: Copy>(ways: [T; 2], fit: [bool; 2]) -> Option<T> {
            (fit[0] != fit[1]).then(|| ways[usize::from(fit[1])])
        }
        Spelling {
            decimal: only(MARKS, self.all_fit(&self.numbers)),
            dates: only(ORDERS, self.all_fit(&self.dates)),
        }
    }

    pub fn ty(&self, spelling: Spelling) -> Type {
        let marks: Vec<usize> =
            (0..2).filter(|&at| spelling.decimal.is_none_or(|it| it == MARKS[at])).collect();
        let mut orders = (0..2).filter(|&at| spelling.dates.is_none_or(|it| it == ORDERS[at]));
        match self.values {
            0 => Type::Chararray,
            all if self.booleans == all => Type::Boolean,
            all if marks.iter().all(|&at| self.wholes[at] == all) => Type::Long,
            all if marks.iter().any(|&at| self.numbers[at].count == all) => Type::Double,
            all if orders.any(|at| self.dates[at].count == all) => Type::DateTime,
            _ => Type::Chararray,
        }
    }

    /// Why the field `name` has another type than its owner probably expects.
    pub fn remark(&self, name: &str, spelling: Spelling) -> Option<Warning> {
        let ty = self.ty(spelling);
        let is_about_dates =
            name.to_lowercase().split('_').any(|word| word == "date" || word == "day");
        if ty == Type::Long && self.serial_days == self.values && is_about_dates {
            let message = format!(
                "the field `{name}` seems to hold a spreadsheet's serial numbers for dates"
            );
            return Some(
                Warning::new(message)
                    .hint(format!("convert them with ToDate(({name} - 25569) * 86400000L)")),
            );
        }
        if ty != Type::Chararray || self.codes > 0 {
            return None;
        }
        if self.evidence().decimal == Some(Mark::Comma) {
            let message = format!(
                "the field `{name}` was loaded as text, because its numbers have decimal commas"
            );
            return Some(
                Warning::new(message).hint("read them with AutoStorage('-decimal comma')"),
            );
        }
        let kinds = [
            (&self.numbers, self.dressed, "numbers", "double"),
            (&self.dates, 0, "dates", "datetime"),
        ];
        kinds.into_iter().find_map(|(fits, dressed, what, ty)| {
            let most = fits[0].count.max(fits[1].count);
            let likeliest = fits.iter().filter(|fit| fit.first_odd.is_some()).rev().max_by_key(|fit| fit.count)?;
            ((most + dressed) * 2 >= self.values).then(|| {
                Warning::new(format!("the field `{name}` was loaded as text, because not all its values are plain {what}"))
                    .hint(format!(
                        "AutoStorage('-type {name}:{ty}') reads those that it can and makes the rest null; \
                         '-type {name}:chararray' keeps the text without this warning"
                    ))
                    .examples(likeliest.first_odd.clone())
            })
        })
    }

    /// Whether so many values have been nothing but text that the rest are not worth parsing.
    fn is_plainly_text(&self) -> bool {
        let fits = self.numbers.iter().chain(&self.dates).map(|fit| fit.count);
        self.values >= 200 && fits.chain([self.booleans, self.dressed]).all(|count| count == 0)
    }

    fn all_fit(&self, fits: &[Fit; 2]) -> [bool; 2] {
        fits.each_ref().map(|fit| fit.count == self.values)
    }
}

impl Fit {
    fn add(&mut self, fits: bool, example: impl Fn() -> String) {
        self.count += usize::from(fits);
        if !fits && self.first_odd.is_none() {
            self.first_odd = Some(example());
        }
    }
}

/// The spellings on which all the columns that show any agree.
pub fn shared_evidence<'a>(tallies: impl Iterator<Item = &'a Tally>) -> Spelling {
    fn unanimous<T: PartialEq>(mut votes: impl Iterator<Item = T>) -> Option<T> {
        votes.next().filter(|first| votes.all(|vote| vote == *first))
    }
    let evidence: Vec<_> = tallies.map(Tally::evidence).collect();
    Spelling {
        decimal: unanimous(evidence.iter().filter_map(|it| it.decimal)),
        dates: unanimous(evidence.iter().filter_map(|it| it.dates)),
    }
}

/// Whether a cell is a number, an amount, a date or a boolean, and so hardly a column's name.
pub fn is_typed(text: &str) -> bool {
    let mut tally = Tally::default();
    tally.add(text, String::new);
    tally.values > 0
        && (tally.ty(Spelling::default()) != Type::Chararray || tally.dressed + tally.codes > 0)
}
