description: Text that is already tokenized; cuts only at white space
splitting: none
