"""Result files, which are the record, and the job cache."""
