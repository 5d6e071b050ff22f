"""Parquet files, with every type written out as text."""

from collections.abc import Iterator

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from models_ml.files import limits
from models_ml.files.cells import CHUNK_ROWS, frame_of_columns
from models_ml.files.documents import TOO_DEEP
from models_ml.files.records import as_text
from models_ml.files.source import Source

# Whole numbers beside a blank are often stored as floats, which are exact only up to here.
EXACT_FLOATS = 2.0**53


def read_parquet(source: Source) -> Iterator[pd.DataFrame]:
    import pyarrow.parquet

    try:
        with pyarrow.parquet.ParquetFile(source.path, buffer_size=1024**2, pre_buffer=False) as file:
            groups = map(file.metadata.row_group, range(file.num_row_groups))
            if sum(group.total_byte_size for group in groups) > limits.unpacked_limit(source.path.stat().st_size):
                raise source.error("it unpacks to more than the limit for a file of its size.")
            done = 0
            for batch in file.iter_batches(CHUNK_ROWS, use_threads=False):
                table = pa.table(batch).flatten()
                names = [name for name in table.column_names if not name.startswith("__index_level_")]
                columns = [_column_as_text(table[name].combine_chunks()) for name in names]
                numbers = range(done + 1, done + 1 + len(table))
                done += len(table)
                source.share_read = done / max(file.metadata.num_rows, 1)
                yield frame_of_columns(names, columns, numbers)
    except RecursionError as error:
        raise source.error(TOO_DEEP) from error
    except (pa.ArrowException, OSError, KeyError, UnicodeError) as error:
        raise source.error(f"the Parquet file is damaged or cut short ({str(error).strip()[:200]}).") from error


def _column_as_text(column: pa.Array) -> pa.Array:
    if pa.types.is_nested(column.type):
        return pa.array(map(as_text, column.to_pylist()), pa.large_string())
    text = column.cast(pa.large_string())
    text.validate(full=True)
    if pa.types.is_floating(column.type):
        numbers = column.cast(pa.float64())
        exact = pc.and_(pc.equal(pc.floor(numbers), numbers), pc.less(pc.abs(numbers), EXACT_FLOATS))
        whole = pc.if_else(exact, numbers, 0).cast(pa.int64()).cast(pa.large_string())
        text = pc.if_else(exact, whole, pc.if_else(pc.is_nan(numbers), None, text))
    return text.fill_null("")
