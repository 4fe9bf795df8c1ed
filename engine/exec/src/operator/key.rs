//! Key expressions that make DataFusion's sorts and repartitioning use Pig's order and
//! equality.

use std::fmt;
use std::sync::Arc;

use arrow::array::{ArrayRef, RecordBatch};
use arrow::datatypes::{DataType, Schema as ArrowSchema};
use datafusion_common::Result;
use datafusion_common::hash_utils::{QualityRandomState, create_hashes};
use datafusion_expr::ColumnarValue;
use datafusion_physical_expr::{LexOrdering, PhysicalExpr, PhysicalSortExpr, expressions};
use pigbook_data::{Column, Error, Schema, Type, key, layout};

use crate::eval::sort_options;

pub(crate) fn equality_key(schema: &Schema, index: usize) -> Arc<dyn PhysicalExpr> {
    match key::is_plain(&schema.column(index)) {
        true => column(index),
        false => order_key(schema, index),
    }
}

/// Returns DataFusion's ordering for `keys`: column indexes, each with `true` if it is descending.
pub(super) fn ordering(
    schema: &Schema,
    keys: &[(usize, bool)],
) -> pigbook_data::Result<LexOrdering> {
    let key =
        |&(at, descending)| PhysicalSortExpr::new(order_key(schema, at), sort_options(descending));
    LexOrdering::new(keys.iter().map(key)).ok_or_else(|| Error::bug("a sort has no key"))
}

/// Returns the columns at `keys`, encoded so that Arrow's equality matches Pig's.
pub(super) fn equality_arrays(
    batch: &RecordBatch,
    schema: &Schema,
    keys: &[usize],
) -> Vec<ArrayRef> {
    let column = |at| Column::new(schema.column(at), batch.column(at).clone());
    keys.iter().map(|&at| key::for_equality(&column(at))).collect()
}

/// Hashes the key of each row. The result depends only on the key and `seed`, so it is the same in
/// every process.
pub(super) fn hashes(
    batch: &RecordBatch,
    schema: &Schema,
    keys: &[usize],
    seed: u64,
) -> pigbook_data::Result<Vec<u64>> {
    let mut hashes = vec![0; batch.num_rows()];
    let state = QualityRandomState::with_seed(seed);
    create_hashes(equality_arrays(batch, schema, keys), &state, &mut hashes).map_err(Error::bug)?;
    Ok(hashes)
}

fn order_key(schema: &Schema, index: usize) -> Arc<dyn PhysicalExpr> {
    match schema.column(index) {
        ty if key::is_plain(&ty) && key::order_type(&ty) == layout::data_type(&ty) => column(index),
        ty => Arc::new(SortKeyEncodingExpr { column: column(index), ty }),
    }
}

fn column(index: usize) -> Arc<dyn PhysicalExpr> {
    Arc::new(expressions::Column::new(&index.to_string(), index))
}

/// A DataFusion expression that encodes a column so that Arrow's order matches Pig's.
#[derive(Debug, Eq)]
struct SortKeyEncodingExpr {
    column: Arc<dyn PhysicalExpr>,
    ty: Type,
}

impl PhysicalExpr for SortKeyEncodingExpr {
    fn data_type(&self, _: &ArrowSchema) -> Result<DataType> {
        Ok(key::order_type(&self.ty))
    }

    fn nullable(&self, _: &ArrowSchema) -> Result<bool> {
        Ok(true)
    }

    fn evaluate(&self, batch: &RecordBatch) -> Result<ColumnarValue> {
        let values = self.column.evaluate(batch)?.into_array(batch.num_rows())?;
        Ok(ColumnarValue::Array(key::for_order(&Column::new(self.ty.clone(), values))))
    }

    fn children(&self) -> Vec<&Arc<dyn PhysicalExpr>> {
        vec![&self.column]
    }

    fn with_new_children(
        self: Arc<Self>,
        children: Vec<Arc<dyn PhysicalExpr>>,
    ) -> Result<Arc<dyn PhysicalExpr>> {
        Ok(Arc::new(Self { column: children[0].clone(), ty: self.ty.clone() }))
    }

    fn fmt_sql(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl PartialEq for SortKeyEncodingExpr {
    fn eq(&self, other: &Self) -> bool {
        *self.column == *other.column && self.ty == other.ty
    }
}

impl std::hash::Hash for SortKeyEncodingExpr {
    fn hash<H: std::hash::Hasher>(&self, state: &mut H) {
        self.column.hash(state);
    }
}

impl fmt::Display for SortKeyEncodingExpr {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "key({})", self.column)
    }
}
