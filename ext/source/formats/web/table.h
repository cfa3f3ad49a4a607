/* Web requests in rows whose columns have names or positions: JSON lines, CSV files, SQL tables. */
#ifndef LRUBLOOM_SOURCE_FORMATS_WEB_TABLE_H
#define LRUBLOOM_SOURCE_FORMATS_WEB_TABLE_H

#include "source/columns.h"
#include "source/formats/web/web.h"

/* Whether a table is worth sampling. It is if it has no key, or if its header or, lacking one, its
 * first row shows something of HTTP. */
bool web_table_is_possible(const Reader *reader, const ColumnNames *header, const Bytes *first_row);

/* Takes the layout from the description's log_format, or else infers it around the columns that
 * `reader->columns` names. `is_web` is false if the rows are no requests. */
bool web_table_start(Reader *reader, Web *web, const WebSample *sample, bool *is_web);

/* columns_locate(), for the columns whose roles the layout does not fill. */
bool web_table_locate(Reader *reader, const Web *web, const ColumnNames *header);

/* Reads a row by the layout, and then by those columns. `found` is false if it is no request. */
bool web_table_read(Reader *reader, Web *web, const Bytes *cells, bool *found);

#endif
