"""A job of two steps for mrjob: the count of each word, and then the word with the highest."""

import re

from mrjob.job import MRJob
from mrjob.step import MRStep


class MostUsedWord(MRJob):
    def steps(self):
        return [
            MRStep(mapper=self.words, combiner=self.add, reducer=self.add_for_one_reducer),
            MRStep(reducer=self.most_used),
        ]

    def words(self, _, line):
        self.increment_counter("input", "lines")
        for word in re.findall(r"[\w']+", line):
            yield word.lower(), 1

    def add(self, word, counts):
        yield word, sum(counts)

    def add_for_one_reducer(self, word, counts):
        yield None, (sum(counts), word)

    def most_used(self, _, pairs):
        yield max(pairs)


if __name__ == "__main__":
    MostUsedWord.run()
