"""Files that people upload: `folder` keeps them, and `reading` turns one into passages or tables.

`csv_files` and `workbooks` give rows of text. `tables` makes tables of them, with `headers`, `footers`,
`totals` and `columns`. Whatever is left out, not understood or open to two readings gets one of the `notes`.
"""
