      integer, parameter :: wp = 8
