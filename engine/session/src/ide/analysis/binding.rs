//! Binds one statement that parses, and records its aliases, its fields, its error and its lints.

use pigbook_plan::{Alias, PigOperator};
use pigbook_syntax::ast::{
    ANONYMOUS_ALIAS, ColumnRef, ColumnRefKind, ExprKind, GruntCommandName, OperatorKind,
    RelationRef, RelationalOperator, Statement, StatementKind, StoreStatement,
};
use pigbook_syntax::{Diagnostic, Severity};

use super::certainty::{StatementCertainty, UnknownText};
use super::{AliasDefinition, Analysis, Certainty, FieldUse, StatementLocator};
use crate::ide::lints::{self, BoundStatement};
use crate::ide::resolver::Unknowns;

impl Analysis<'_> {
    pub(super) fn statement(
        &mut self,
        statement: &Statement,
        locator: &StatementLocator,
        text: UnknownText,
    ) {
        let mut inputs = self.relation_inputs(statement, locator);
        self.names(statement, locator, text);
        let unknowns =
            Unknowns { has_placeholder: text != UnknownText::Nothing, ..Unknowns::default() };
        let (bound, resolution) = self.session.binder(&unknowns).resolve_statement(statement);
        for scalar in &resolution.scalars {
            let place = locator.find(scalar.span, self.session.parser.sources());
            inputs.extend(self.use_alias(&scalar.text, place));
        }
        let least = inputs.iter().map(|&index| self.aliases.definitions[index].certainty).min();
        let known = StatementCertainty::new(
            statement,
            &resolution,
            least.unwrap_or(Certainty::Exact),
            (&unknowns, text),
        );

        let sources = self.session.parser.sources();
        self.fields.extend(resolution.fields.iter().filter_map(|used| {
            let (place, field) = (locator.find(used.span, sources)?, used.field.clone());
            Some(FieldUse { place, field, position: used.position, certainty: known.inside })
        }));
        let checked =
            BoundStatement::new(statement, &resolution, known.inside, unknowns.has_placeholder);
        let locate = |span| locator.find_or_whole(Some(span), sources);
        self.findings.extend(lints::check_statement(&checked, locate));
        let is_unordered_limit = |operator: &&RelationalOperator| matches!(&operator.kind, OperatorKind::Limit { input, .. } if self.is_unordered(input));
        let limits = statement.operators().into_iter().filter(is_unordered_limit);
        let nested = statement.operators().into_iter();
        let nested = nested.flat_map(|it| lints::nested_unordered_limits(it, &resolution));
        let unordered_limits = Vec::from_iter(limits.map(|it| it.span).chain(nested).map(locate));
        let is_unordered = match &statement.kind {
            StatementKind::Assign { operator, .. } => self.gives_unordered(operator),
            _ => statement.subject().is_some_and(|input| self.is_unordered(input)),
        };
        let definition = || AliasDefinition {
            certainty: known.output,
            inputs: inputs.clone(),
            is_unordered,
            unordered_limits: unordered_limits.clone(),
            ..AliasDefinition::default()
        };

        if let StatementKind::Store(store) = &statement.kind {
            self.aliases.definitions.push(AliasDefinition { is_stored: true, ..definition() });
            if self.may_store_names(store) {
                let relation =
                    resolution.relation(&store.input).filter(|_| known.output > Certainty::Guess);
                self.stored_schemas.push(relation.map(|it| it.schema.clone()));
            }
        }
        for operator in statement.operators() {
            if let OperatorKind::Union { inputs, on_schema: true } = &operator.kind {
                let schema = |input| Some(resolution.relation(input)?.schema.clone());
                let schemas: Option<Vec<_>> = inputs.iter().map(schema).collect();
                self.merged_schemas.push(schemas.filter(|_| known.inside > Certainty::Guess));
            }
        }
        let mut aliases = bound.unwrap_or_else(|error| {
            self.binding_error(&error, statement, locator, (known.inside, text));
            Vec::new()
        });
        for name in statement.assigned() {
            let bound =
                aliases.iter().position(|(it, _)| *it == name.text).map(|at| aliases.remove(at).1);
            let loaded = unknowns.files.get().then(|| self.loaded_by_session(statement)).flatten();
            let place = locator.find(name.span, self.session.parser.sources());
            let place = place.filter(|_| name.text != ANONYMOUS_ALIAS);
            let definition = AliasDefinition { name: name.text.clone(), place, ..definition() };
            self.define_alias(
                definition,
                loaded.filter(|_| known.output < Certainty::Exact).or(bound),
            );
        }
        self.session.assume(statement);
        if unknowns.has_placeholder && copies_files(statement) {
            self.session.assume_any_written();
        }
    }

    /// Records the statement's uses of aliases as inputs, and returns their definitions.
    fn relation_inputs(&mut self, statement: &Statement, locator: &StatementLocator) -> Vec<usize> {
        let mut inputs = Vec::new();
        for relation in statement.relations() {
            match relation {
                RelationRef::Alias(name) => {
                    let place = locator.find(name.span, self.session.parser.sources());
                    inputs.extend(self.use_alias(&name.text, place));
                }
                RelationRef::Previous(_) => inputs.extend(self.use_previous()),
                RelationRef::Inline(_) => {}
            }
        }
        inputs
    }

    pub(super) fn use_previous(&mut self) -> Option<usize> {
        if self.aliases.allows_any_name && self.aliases.previous.is_none() {
            self.find_alias(ANONYMOUS_ALIAS);
        }
        self.aliases.previous.inspect(|&index| self.aliases.definitions[index].is_used = true)
    }

    /// Records the names in a statement that the binder does not resolve.
    fn names(&mut self, statement: &Statement, locator: &StatementLocator, text: UnknownText) {
        let mut topics = Vec::new();
        for expr in statement.expressions() {
            match &expr.kind {
                ExprKind::Call { function, .. } => topics.push(function.span),
                // If this is a scalar, the binder must know that unread code may define its alias.
                ExprKind::Project { base, .. } => {
                    if let ExprKind::Column(ColumnRef { kind: ColumnRefKind::Name(name), .. }) =
                        &base.kind
                    {
                        self.find_alias(name);
                    }
                }
                _ => {}
            }
        }
        for operator in statement.operators() {
            if let OperatorKind::Load(load) = &operator.kind {
                topics.extend(load.using.as_ref().map(|using| using.name.span));
            }
        }
        match &statement.kind {
            StatementKind::Store(store) => {
                topics.extend(store.using.as_ref().map(|it| it.name.span))
            }
            StatementKind::DefineFunction { name, .. }
            | StatementKind::DefineCommand { name, .. } => {
                if let StatementKind::DefineFunction { function, .. } = &statement.kind {
                    topics.push(function.name.span);
                }
                let place = locator.find(name.span, self.session.parser.sources());
                self.defines.extend(place.map(|place| (name.text.clone(), place)));
                match text {
                    UnknownText::Nothing => self.unknown_defines.remove(&name.text),
                    _ => self.unknown_defines.insert(name.text.clone()),
                };
            }
            StatementKind::Explain { subject, .. } | StatementKind::Illustrate(subject) => {
                if subject.relation.is_none() {
                    self.use_previous();
                }
                if subject.condition.is_some() {
                    self.mark_unresolved(locator);
                }
            }
            StatementKind::Run(_) => self.assume_unread_script(),
            StatementKind::Magic { name, words } => self.line_magic(name, words, locator),
            _ => {}
        }
        let sources = self.session.parser.sources();
        self.topics.extend(topics.into_iter().filter_map(|span| locator.find(span, sources)));
    }

    /// Reports an error, unless something that is not known yet could make the statement valid.
    fn binding_error(
        &mut self,
        error: &Diagnostic,
        statement: &Statement,
        locator: &StatementLocator,
        (certainty, text): (Certainty, UnknownText),
    ) {
        let is_at_input = statement.relations().iter().any(|it| Some(it.span()) == error.span);
        let is_certain = match text {
            UnknownText::Code => false,
            _ if error.is_unknown_field => certainty >= Certainty::Names,
            UnknownText::Strings => error.is_unresolved_name && is_at_input,
            // A missing command may be defined by a script that has not been read.
            _ if error.is_unresolved_name && !is_at_input && self.has_unread_macros => false,
            UnknownText::Nothing => error.is_unresolved_name || certainty == Certainty::Exact,
        };
        let place = locator.find_or_whole(error.span, self.session.parser.sources());
        self.unknown_fields.extend(error.is_unknown_field.then(|| place.clone()));
        if is_certain && error.severity == Severity::Error {
            self.report(error, place);
        }
        self.mark_unresolved(locator);
    }

    /// Returns the session's alias for a LOAD that it has run, whose files the analysis cannot read.
    fn loaded_by_session(&self, statement: &Statement) -> Option<Alias> {
        let alias = self.session_alias(&statement.assigned().first()?.text)?;
        let sources = self.session.parser.sources();
        let is_same = sources.text(alias.statement().span) == sources.text(statement.span);
        (is_same && alias.relation().label.kind == PigOperator::Load).then_some(alias)
    }

    /// Returns false only for plain delimited text, which holds no names.
    fn may_store_names(&self, store: &StoreStatement) -> bool {
        let Some(using) = &store.using else {
            return self.session.udfs.properties.contains_key("pig.default.store.func");
        };
        let storer = self.session.catalog.resolve(&using.name.text, &using.arguments);
        storer.class != "PigStorage" || storer.arguments.len() > 1
    }

    fn is_unordered(&self, relation: &RelationRef) -> bool {
        let index = match relation {
            RelationRef::Alias(name) => self.aliases.current(&name.text),
            RelationRef::Previous(_) => self.aliases.previous,
            RelationRef::Inline(operator) => return self.gives_unordered(operator),
        };
        index.is_some_and(|index| self.aliases.definitions[index].is_unordered)
    }

    fn gives_unordered(&self, operator: &RelationalOperator) -> bool {
        use OperatorKind::*;
        match &operator.kind {
            // A LIMIT is reported itself, and a command may sort.
            Order { .. } | Limit { .. } | Stream { .. } => false,
            Rank { keys, .. } if !keys.is_empty() => false,
            Group { inputs, .. } => inputs.iter().any(|input| !input.keys.is_empty()),
            Filter { input, .. }
            | Foreach { input, .. }
            | Rank { input, .. }
            | Sample { input, .. } => self.is_unordered(input),
            _ => true,
        }
    }
}

fn copies_files(statement: &Statement) -> bool {
    use GruntCommandName::{CopyFromLocal, CopyToLocal, Cp, Mv};
    matches!(
        statement.kind,
        StatementKind::Command { command: Cp | CopyFromLocal | CopyToLocal | Mv, .. }
    )
}
