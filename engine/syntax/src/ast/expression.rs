//! Expressions and conditions.
//!
//! Both are an [`Expr`], but the parser keeps them apart as Pig does: a comparison stands only
//! where a condition is wanted. Any value may stand as a condition, and must then be a boolean.

use super::{Name, Type};
use crate::Span;

#[derive(Clone, Debug, PartialEq)]
pub struct Expr {
    pub kind: ExprKind,
    pub span: Span,
}

#[derive(Clone, Debug, PartialEq)]
pub enum ExprKind {
    Literal(Literal),
    Column(Column),
    /// `*`, only as a key, an argument or an item of GENERATE.
    Star,
    /// `a .. b`, `a ..` or `.. b`, in the same places as a star.
    Range {
        from: Option<Column>,
        to: Option<Column>,
    },
    /// `base.field` or `base.(a, b)`. The base may name a relation that is used as a scalar.
    Project {
        base: Box<Expr>,
        fields: Vec<Column>,
    },
    /// `map#'key'`, or `map#null` with no key.
    Lookup {
        map: Box<Expr>,
        key: Option<String>,
    },
    Call {
        function: Name,
        arguments: Vec<Expr>,
    },
    /// Brackets around anything but literals: a call of TOTUPLE, TOBAG or TOMAP.
    Construct {
        constructor: Constructor,
        arguments: Vec<Expr>,
    },
    /// `invoke&java.lang.Math.abs(x)` or `invoke(target)method(x)`.
    Invoke {
        target: Option<Box<Expr>>,
        method: Name,
        arguments: Vec<Expr>,
    },
    Cast {
        to: Type,
        value: Box<Expr>,
    },
    /// Number literals have no sign, so `-1` is the negation of `1`.
    Negate(Box<Expr>),
    Arithmetic {
        operator: Arithmetic,
        left: Box<Expr>,
        right: Box<Expr>,
    },
    /// `(condition ? then : otherwise)`
    Bincond {
        condition: Box<Expr>,
        then: Box<Expr>,
        otherwise: Box<Expr>,
    },
    /// With a subject each `when` is a value to compare with it, and without one a condition.
    Case {
        subject: Option<Box<Expr>>,
        branches: Vec<CaseBranch>,
        otherwise: Option<Box<Expr>>,
    },
    Compare {
        operator: Comparison,
        left: Box<Expr>,
        right: Box<Expr>,
    },
    Matches {
        text: Box<Expr>,
        pattern: Box<Expr>,
    },
    IsNull {
        value: Box<Expr>,
        negated: bool,
    },
    In {
        value: Box<Expr>,
        list: Vec<Expr>,
    },
    Not(Box<Expr>),
    /// Two or more conditions, kept flat so that a long chain is not a deep tree.
    And(Vec<Expr>),
    Or(Vec<Expr>),
}

#[derive(Clone, Debug, PartialEq)]
pub struct Column {
    pub kind: ColumnKind,
    pub span: Span,
}

#[derive(Clone, Debug, PartialEq)]
pub enum ColumnKind {
    /// A name such as `a` or `b::a`. The keyword GROUP, in any letter case, is `group`.
    Name(String),
    /// `$0`
    Position(usize),
}

#[derive(Clone, Debug, PartialEq)]
pub enum Literal {
    Null,
    Boolean(bool),
    Int(i32),
    Long(i64),
    Float(f32),
    Double(f64),
    /// The digits, without the `BI`.
    BigInteger(String),
    /// The number as it was written, without the `BD`.
    BigDecimal(String),
    Chararray(String),
    Tuple(Vec<Literal>),
    /// The fields of each tuple.
    Bag(Vec<Vec<Literal>>),
    Map(Vec<(String, Literal)>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Constructor {
    Tuple,
    Bag,
    Map,
}

impl Constructor {
    /// The builtin function that the brackets stand for.
    pub fn function_name(self) -> &'static str {
        match self {
            Self::Tuple => "TOTUPLE",
            Self::Bag => "TOBAG",
            Self::Map => "TOMAP",
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Arithmetic {
    Add,
    Subtract,
    Multiply,
    Divide,
    Remainder,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Comparison {
    Equal,
    NotEqual,
    Less,
    LessOrEqual,
    Greater,
    GreaterOrEqual,
}

#[derive(Clone, Debug, PartialEq)]
pub struct CaseBranch {
    pub when: Expr,
    pub then: Expr,
}
