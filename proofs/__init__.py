"""The theorems that `derive prove` checks, one topic a file."""
