//! Our folds as DataFusion's aggregate functions.

use std::sync::Arc;

use arrow::array::{ArrayRef, BooleanArray};
use arrow::datatypes::{DataType, Field, FieldRef};
use datafusion_common::{Result, not_impl_err};
use datafusion_expr::function::{AccumulatorArgs, StateFieldsArgs};
use datafusion_expr::{
    AggregateUDF, AggregateUDFImpl, EmitTo, GroupsAccumulator, Signature, Volatility,
};
use datafusion_physical_expr::aggregate::{AggregateExprBuilder, AggregateFunctionExpr};
use pigbook_data::{Column, Schema, Type, layout};
use pigbook_functions::aggregate::{Accumulator, Fold};

use crate::Failure;

/// The fold of one column of `input`.
pub(crate) fn aggregate_function(
    fold: Fold,
    input: &Schema,
    index: usize,
) -> Result<Arc<AggregateFunctionExpr>> {
    let function = Function {
        fold,
        ty: input.column(index),
        signature: Signature::any(1, Volatility::Immutable),
    };
    let builder = AggregateExprBuilder::new(
        Arc::new(AggregateUDF::from(function)),
        vec![super::key::column(index)],
    );
    let alias = format!("{fold:?}({index})").to_lowercase();
    Ok(Arc::new(builder.schema(layout::batch_schema(input)).alias(alias).build()?))
}

#[derive(Debug, PartialEq, Eq, Hash)]
struct Function {
    fold: Fold,
    ty: Type,
    signature: Signature,
}

impl AggregateUDFImpl for Function {
    fn name(&self) -> &str {
        "fold"
    }

    fn signature(&self) -> &Signature {
        &self.signature
    }

    fn return_type(&self, _: &[DataType]) -> Result<DataType> {
        Ok(layout::data_type(&self.fold.result_type(&self.ty)))
    }

    fn state_fields(&self, arguments: StateFieldsArgs) -> Result<Vec<FieldRef>> {
        Ok(vec![Arc::new(Field::new(arguments.name, self.return_type(&[])?, true))])
    }

    fn accumulator(&self, _: AccumulatorArgs) -> Result<Box<dyn datafusion_expr::Accumulator>> {
        not_impl_err!("an aggregation in Pig always has a key")
    }

    fn groups_accumulator_supported(&self, _: AccumulatorArgs) -> bool {
        true
    }

    fn create_groups_accumulator(&self, _: AccumulatorArgs) -> Result<Box<dyn GroupsAccumulator>> {
        Ok(Box::new(Groups {
            fold: self.fold,
            ty: self.ty.clone(),
            results: self.fold.accumulator(&self.ty),
        }))
    }
}

/// Our plans give an aggregate no filter, so none is heeded.
struct Groups {
    fold: Fold,
    ty: Type,
    results: Box<dyn Accumulator>,
}

impl GroupsAccumulator for Groups {
    fn update_batch(
        &mut self,
        values: &[ArrayRef],
        groups: &[usize],
        _: Option<&BooleanArray>,
        total: usize,
    ) -> Result<()> {
        self.results.update(&Column::new(self.ty.clone(), values[0].clone()), groups, total);
        Ok(())
    }

    fn merge_batch(&mut self, states: &[ArrayRef], groups: &[usize], total: usize) -> Result<()> {
        self.results.merge(
            &Column::new(self.fold.result_type(&self.ty), states[0].clone()),
            groups,
            total,
        );
        Ok(())
    }

    fn evaluate(&mut self, emit: EmitTo) -> Result<ArrayRef> {
        let count = if let EmitTo::First(count) = emit { Some(count) } else { None };
        Ok(self.results.take(count).map_err(Failure::from)?.into_array())
    }

    fn state(&mut self, emit: EmitTo) -> Result<Vec<ArrayRef>> {
        Ok(vec![self.evaluate(emit)?])
    }

    fn convert_to_state(
        &self,
        values: &[ArrayRef],
        _: Option<&BooleanArray>,
    ) -> Result<Vec<ArrayRef>> {
        Ok(vec![self.fold.of_each(&Column::new(self.ty.clone(), values[0].clone())).into_array()])
    }

    fn size(&self) -> usize {
        self.results.size()
    }
}
