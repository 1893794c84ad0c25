this file is ( excluded
