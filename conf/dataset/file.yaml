# Your own table: leaffit run method=boosted dataset=file dataset.path=houses.csv dataset.target=price
_target_: leaffit.data.files.load
name: null             # the file's name by default
path: null             # delimited text, ARFF, LIBSVM, JSON Lines, Parquet or Excel, compressed or not;
                       # or a directory with one subdirectory of documents per class
member: null           # the file to read from a zip archive that holds several

# Column roles
target: null           # a column (the last by default), or a list of 0/1 columns
task: null             # regression, classification or multilabel; inferred by default
label_separator: null  # splits each target value into several labels
text: null             # column(s) of documents, which are then the only input
group: null            # column(s); rows that agree there stay in one fold
time: null             # a column of dates or numbers that orders the rows
nominal: []            # columns to read as categories, spelled as they are, whatever they hold
numeric: []            # columns to read as numbers although they look like codes or dates (007, 2020.10)
ignore_case: []        # columns whose classes or codes are merged if they differ only in letter case
drop: []               # columns to leave out
keep: []               # identifier, group or time columns to use as inputs too

# Value formats
missing: []            # more spellings of a missing value, such as [-999, unknown]
not_missing: []        # usual spellings that are real values here, such as [NA]
decimal: null          # point or comma; inferred from the values by default
date_format: null      # a strptime format

# File layout
encoding: utf-8
delimiter: null        # comma, semicolon, tab, pipe, space or the character; detected by default
quotes: null           # false if quotation marks are ordinary text, as in many TSV files
header: true           # false names the columns column1, column2, ...
row_names: null        # true if the header omits a first column of row names; detected if they are quoted
skip: null             # non-empty rows above the header; found by default
skip_footer: null      # non-empty rows below the data, such as a total; found by default
sheet: null            # the first by default
