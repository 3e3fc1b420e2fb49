from retivas.study.change import compare as compare
